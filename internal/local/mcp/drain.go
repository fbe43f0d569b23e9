package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainLimit covers the start of a local server, but not a wait_claim whose client has gone.
const drainLimit = 10 * time.Second

// drainingTransport holds back the end of the input until the calls before it are answered.
// The SDK cancels them, so requests from a pipe or a file would be dropped in silence.
type drainingTransport struct{ sdk.Transport }

func (t drainingTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &drainingConnection{Connection: conn, unanswered: map[jsonrpc.ID]bool{}, idle: make(chan struct{}, 1)}
	c.idle <- struct{}{}
	// After a signal the SDK would see every open call out. Ending the input cancels them.
	context.AfterFunc(ctx, func() { _ = c.Close() })
	return c, nil
}

type drainingConnection struct {
	sdk.Connection
	// idle holds a token while no call is open.
	idle chan struct{}

	mu         sync.Mutex
	unanswered map[jsonrpc.ID]bool
}

func (c *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.update(func() { c.unanswered[request.ID] = true })
	}
	if errors.Is(err, io.EOF) {
		select {
		case <-c.idle:
		case <-time.After(drainLimit):
		}
	}
	return message, err
}

func (c *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.update(func() { delete(c.unanswered, response.ID) })
	}
	return c.Connection.Write(ctx, message)
}

func (c *drainingConnection) Close() error {
	c.update(func() { clear(c.unanswered) })
	return c.Connection.Close()
}

func (c *drainingConnection) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	select {
	case <-c.idle:
	default:
	}
	if len(c.unanswered) == 0 {
		c.idle <- struct{}{}
	}
}

//go:build unix

package faults

import (
	"bytes"
	"io"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

// relay is the network: a loopback port that leads to a cluster's socket, or to a server's address.
type relay struct {
	net.Listener
	socket atomic.Pointer[string]
	open   sync.Map // net.Conn -> whether it is mute
	// commitsToSwallow is how many more writes will commit without their server hearing of it.
	commitsToSwallow atomic.Int64
}

func newRelay(t *testing.T) *relay {
	r := &relay{Listener: must(net.Listen("tcp", "127.0.0.1:0"))(t)}
	r.leadTo("")
	t.Cleanup(func() {
		r.Close()
		r.cut()
	})
	go func() {
		for {
			conn, err := r.Accept()
			if err != nil {
				return
			}
			go r.carry(conn)
		}
	}()
	return r
}

func (r *relay) leadTo(socket string) { r.socket.Store(&socket) }

func (r *relay) carry(front net.Conn) {
	defer front.Close()
	network, address := "unix", *r.socket.Load()
	if !filepath.IsAbs(address) {
		network = "tcp"
	}
	back, err := net.Dial(network, address)
	if err != nil {
		return
	}
	r.open.Store(front, false)
	defer r.open.Delete(front)
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := back.Read(buffer)
		if err != nil || r.swallows(buffer[:n]) {
			return
		}
		if mute, _ := r.open.Load(front); mute == true {
			continue
		}
		if _, err := front.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// swallows knows a committed write by the tags with which PostgreSQL completes commands.
func (r *relay) swallows(reply []byte) bool {
	return r.commitsToSwallow.Load() > 0 && bytes.Contains(reply, []byte("INSERT 0 ")) &&
		bytes.Contains(reply, []byte("COMMIT\x00")) && r.commitsToSwallow.Add(-1) >= 0
}

func (r *relay) cut() {
	for conn := range r.open.Range {
		conn.(net.Conn).Close()
	}
}

// mute leaves the present connections open, but no reply gets through them again.
func (r *relay) mute() {
	for conn := range r.open.Range {
		r.open.CompareAndSwap(conn, false, true)
	}
}

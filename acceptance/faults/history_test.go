//go:build unix

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/overlane/overlane/api"
)

var (
	epoch       = time.Date(2040, time.January, 1, 0, 0, 0, 0, time.UTC)
	errInjected = errors.New("the connection was lost")
)

// mishap is what a load balancer may do to one request.
type mishap int

const (
	// dropReply loses the reply of a server that has committed.
	dropReply mishap = iota
	// hangUp closes the connection to the server as soon as the request is written.
	hangUp
	// giveUpEarly fails the request but lets it run, so that it races with its own retry.
	giveUpEarly
)

// balancer stands between the product's client and the servers. It sends each attempt
// to any server, and records it.
type balancer struct {
	began     time.Time
	transport http.Transport
	hosts     [3]atomic.Pointer[string] // nil while that server is down
	mishaps   chan mishap
	strays    sync.WaitGroup
	answered  atomic.Int64

	mu       sync.Mutex
	random   *rand.Rand
	history  []porcupine.Operation
	internal []string // replies with status 500
}

type callKey struct{}

func (b *balancer) now() int64 { return int64(time.Since(b.began)) }

func (b *balancer) record(c call, a answer, from, to int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = append(b.history, porcupine.Operation{Input: c, Output: a, Call: from, Return: to})
}

func (b *balancer) pick() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		if host := b.hosts[b.random.IntN(len(b.hosts))].Load(); host != nil {
			return *host
		}
	}
}

func (b *balancer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(context.WithoutCancel(r.Context()))
	r.URL.Host = b.pick()
	mishaps := b.mishaps
	if r.Method == http.MethodGet {
		mishaps = nil
	}
	select {
	case m := <-mishaps:
		b.suffer(m, r)
		return nil, errInjected
	default:
		return b.forward(r)
	}
}

func (b *balancer) suffer(m mishap, r *http.Request) {
	send := func() {
		if response, err := b.forward(r); err == nil {
			response.Body.Close()
		}
	}
	switch m {
	case dropReply:
		send()
	case giveUpEarly:
		b.strays.Go(func() {
			time.Sleep(15 * time.Millisecond) // about when the client retries
			send()
		})
	case hangUp:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		r = r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(500*time.Microsecond, cancel) },
		}))
		send()
	}
}

func (b *balancer) forward(r *http.Request) (*http.Response, error) {
	c, from := r.Context().Value(callKey{}).(call), b.now()
	var body []byte
	response, err := b.transport.RoundTrip(r)
	if err == nil {
		body, err = io.ReadAll(response.Body)
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err == nil && response.StatusCode < http.StatusInternalServerError {
		b.record(c, readAnswer(body), from, b.now())
		b.answered.Add(1)
		return response, nil
	}
	// A server that failed or died can have a commit under way, but that holds the lock, so
	// all later requests come after it. One that was hung up on may get to it at any time.
	to := b.now()
	if r.Context().Err() != nil {
		to = math.MaxInt64
	}
	if r.Method != http.MethodGet {
		b.record(c, answer{lost: true}, from, to)
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusInternalServerError {
		b.mu.Lock()
		b.internal = append(b.internal, strings.TrimSpace(string(body)))
		b.mu.Unlock()
	}
	response.Header.Del("Retry-After") // Clients that pause for a second would miss the recovery.
	return response, nil
}

func readAnswer(body []byte) answer {
	var reply struct {
		Error  api.Cause
		Claim  *api.Claim
		Claims []api.Claim
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return answer{refusal: api.Code(err.Error())}
	}
	if reply.Claim != nil {
		reply.Claims = append(reply.Claims, *reply.Claim)
	}
	return answer{refusal: reply.Error.Code, claims: sightings(reply.Claims)}
}

func sightings(claims []api.Claim) (seen []sighting) {
	for _, c := range claims {
		s := sighting{
			id:      c.ID,
			state:   c.State,
			seq:     c.Seq,
			fence:   c.Fence,
			expires: minute(c.ExpiresAt.Sub(epoch) / time.Minute),
		}
		if c.EndedAt != nil {
			s.ended = minute(c.EndedAt.Sub(epoch) / time.Minute)
		}
		seen = append(seen, s)
	}
	return seen
}

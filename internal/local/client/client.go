// Package client is a typed HTTP client for Overlane's API. It retries what is safe to
// repeat and honours Retry-After. Every error is an *api.Failure or the context's.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/local/trace"
)

const (
	defaultRetryFor = 15 * time.Second
	// A server that refuses the very first connection is more likely down than restarting.
	firstDialRetryFor = 700 * time.Millisecond
	// answerTimeout is how long a server may stay silent, beyond any wait asked of it.
	answerTimeout = 30 * time.Second
)

// Client calls one server as one agent. It is a value: copy it to change a field.
type Client struct {
	URL     string
	Token   string
	Project string
	Agent   string
	// AsAgent has a person's token count as an agent's.
	AsAgent bool
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
	// RetryFor is how long to keep retrying; 15 seconds by default.
	RetryFor time.Duration
}

// request is one call.
type request struct {
	method, path string
	query        url.Values
	body         any
	// limit is the most bytes that the body may have, if not api.MaxBodyBytes.
	limit int
	// wait is how long the server was asked to hold the request.
	wait time.Duration
	// once marks a call that must not be repeated if it may have been applied.
	once bool
}

// ErrNotSent is wrapped by the error of a call that never reached a server.
var ErrNotSent = errors.New("the request was not sent")

// FailedAs reports whether an error is a failure with a code.
func FailedAs(err error, code api.Code) bool {
	failure, ok := errors.AsType[*api.Failure](err)
	return ok && failure.Cause.Code == code
}

var errSilent = errors.New("it stayed silent for too long")

type unsentError struct{ *api.Failure }

func (e unsentError) Unwrap() []error { return []error{e.Failure, ErrNotSent} }

// attempt is how one try went wrong.
type attempt struct {
	failure *api.Failure
	// transient says that another try may go better, and pause how long to leave it.
	transient bool
	pause     time.Duration
	sent      bool
}

// get reads something in the project. The query is given as name-value pairs.
func get[T any](ctx context.Context, c Client, path string, pairs ...string) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: c.inProject(path), query: query(pairs...)})
}

// post sends the project a request that is safe to repeat.
func post[T any](ctx context.Context, c Client, path string, body any) (T, error) {
	return call[T](ctx, c, request{method: http.MethodPost, path: c.inProject(path), body: body})
}

// call sends a request, and tries again for as long as that is safe and may help.
func call[T any](ctx context.Context, c Client, r request) (result T, err error) {
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return result, err
		}
		if limit := cmp.Or(r.limit, api.MaxBodyBytes); len(body) > limit {
			return result, unsentError{api.Fail(api.CodeTooLarge,
				"the request would be %d bytes; the limit is %d MiB", len(body), limit>>20)}
		}
	}
	var (
		firstFailure time.Time
		everSent     bool
	)
	for backoff := 25 * time.Millisecond; ; backoff = min(2*backoff, time.Second) {
		bad := c.try(ctx, r, body, &result)
		if bad == nil {
			return result, nil
		}
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		if shorter, ok := withoutUnknownKey(body, bad.failure); ok {
			body = shorter
			continue
		}
		c.blameOlderServer(bad.failure)
		firstFailure, everSent = cmp.Or(firstFailure, time.Now()), everSent || bad.sent
		retryFor := cmp.Or(c.RetryFor, defaultRetryFor)
		if !everSent && c.RetryFor == 0 {
			retryFor = firstDialRetryFor
		}
		delay := bad.pause + backoff/2 + rand.N(backoff/2)
		mayHaveApplied := bad.sent && bad.failure.Cause.Code != api.CodeThrottled
		if !bad.transient || r.once && mayHaveApplied || time.Since(firstFailure)+delay > retryFor {
			if !everSent {
				return result, unsentError{bad.failure}
			}
			return result, bad.failure
		}
		if err := pause.For(ctx, delay); err != nil {
			return result, err
		}
	}
}

func (c Client) try(ctx context.Context, r request, body []byte, into any) *attempt {
	// The clock starts with the connection, so that starting a local server is not on it.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(time.Hour, func() { cancel(errSilent) })
	defer silence.Stop()
	connecting := func(string) { silence.Reset(r.wait + answerTimeout) }
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: connecting})
	target := c.URL + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(body))
	if err != nil {
		return &attempt{failure: api.Invalid("server", "%v", err)}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(api.HeaderAgent, url.PathEscape(c.Agent))
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.AsAgent {
		req.Header.Set(api.HeaderActsAs, string(api.KindAgent))
	}
	defer trace.Since(time.Now(), r.method, r.path)
	// A bare transport follows no redirect, which could carry a secret elsewhere.
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(req)
	if err != nil {
		return c.unreachable(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return c.unreachable(err)
	}
	if response.StatusCode == http.StatusOK && json.Unmarshal(reply, into) == nil {
		return nil
	}
	return c.refused(response, reply)
}

func (c Client) unreachable(err error) *attempt {
	if failure, ok := errors.AsType[*api.Failure](err); ok {
		return &attempt{failure: failure}
	}
	failure := api.Fail(api.CodeUnavailable, "the server %s does not answer: %v", c.URL, err).Run(api.DoDoctor)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return &attempt{failure: failure}
	}
	network, ok := errors.AsType[*net.OpError](err)
	return &attempt{failure: failure, transient: !errors.Is(err, errSilent), sent: !ok || network.Op != "dial"}
}

func (c Client) refused(response *http.Response, reply []byte) *attempt {
	bad := &attempt{failure: &api.Failure{}, sent: true}
	if json.Unmarshal(reply, bad.failure) != nil || bad.failure.Cause.Code == "" {
		bad.failure = api.Fail(api.CodeUnavailable, "%s answered %q, and not as an Overlane server does",
			c.URL, response.Status).Run(api.DoDoctor)
	}
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		bad.transient, bad.pause = true, time.Duration(seconds)*time.Second
	}
	return bad
}

func (c Client) inProject(path string) string {
	return "/v1/projects/" + url.PathEscape(c.Project) + path
}

// query builds a query string from name-value pairs, leaving out the empty values.
func query(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return values
}

func number[T int | int64](n T) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

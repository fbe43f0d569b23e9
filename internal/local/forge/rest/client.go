// Package rest is the HTTP that forges have in common: the token, pages, conditional requests and rate limits, and
// the calls that GitHub and Gitea spell alike.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/text"
)

// Site is a repository on a forge, and the token for it.
type Site struct {
	// URL is the forge's own, as in a browser, with no slash at its end. Repository is owner/name.
	URL, Repository string
	// TokenFrom says where the token was found.
	Token, TokenFrom string
	Clock            forge.Clock
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
}

// Client calls one forge's API.
type Client struct {
	Site
	// API is the URL below which each path lies, and Repo the repository's path.
	API, Repo string
	Header    http.Header
	// PageSize is asked for in the parameter PageSizeName.
	PageSize     int
	PageSizeName string
	// Writes, if set, paces the requests that change something.
	Writes *rate.Limiter

	replies *forge.Memo[string, reply]
	limited *forge.Memo[struct{}, time.Time]
	user    *forge.Memo[struct{}, string]
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// New makes a client for the API at a URL.
func New(site Site, apiURL string) *Client {
	return &Client{
		Site: site, API: apiURL, Repo: "/repos/" + Escape(site.Repository), Header: http.Header{},
		replies: forge.NewMemo[string, reply](site.Clock, time.Hour),
		limited: forge.NewMemo[struct{}, time.Time](site.Clock, time.Hour),
		user:    forge.NewMemo[struct{}, string](site.Clock, time.Hour),
	}
}

// Escape makes a name that may have slashes, such as a branch's, part of a path.
func Escape(name string) string { return strings.ReplaceAll(url.PathEscape(name), "%2F", "/") }

// Refused reports whether the forge answered with one of these statuses.
func Refused(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*forge.Refusal](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// Get reads a path into out.
func (c *Client) Get(ctx context.Context, path string, out any) error {
	return c.Do(ctx, http.MethodGet, path, nil, out)
}

// Do sends in as JSON, and reads the reply into out. Either may be nil. A refusal's body is read too, if it fits.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	_, err := c.call(ctx, method, path, in, out)
	return err
}

// List reads every page of a list.
func List[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return Pages(ctx, c, path, func(page []T) []T { return page })
}

// Pages is List where a page is more than its items. It counts the pages itself and follows no Link, which could
// name any address, and which a 304 leaves stale when an item is added after a full page.
func Pages[Page, T any](ctx context.Context, c *Client, path string, items func(Page) []T) ([]T, error) {
	const mostPages = 200
	path, query, _ := strings.Cut(path, "?")
	var all []T
	for number := 1; number <= mostPages; number++ {
		var page Page
		paging := fmt.Sprintf("%s&%s=%d&page=%d", query, c.PageSizeName, c.PageSize, number)
		header, err := c.call(ctx, http.MethodGet, path+"?"+strings.TrimPrefix(paging, "&"), nil, &page)
		if err != nil {
			return nil, err
		}
		got := items(page)
		all = append(all, got...)
		more := len(got) >= c.PageSize || strings.Contains(header.Get("Link"), `rel="next"`)
		if total, err := strconv.Atoi(header.Get("X-Total-Count")); err == nil {
			// Gitea's pages can be shorter than was asked for, and some of its lists come whole.
			more = len(all) < total
		}
		if !more || len(got) == 0 {
			return all, nil
		}
	}
	return nil, &forge.Refusal{Reason: fmt.Sprintf("%s has more than %d pages of %s", c.URL, mostPages, path)}
}

func (c *Client) call(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	now := c.Clock.Now()
	if until, _ := c.limited.Get(struct{}{}); now.Before(until) {
		return nil, c.atLimit(until)
	}
	if method != http.MethodGet && c.Writes != nil {
		if err := c.Clock.Sleep(ctx, c.Writes.ReserveN(now, 1).DelayFrom(now)); err != nil {
			return nil, err
		}
	}
	r, err := c.exchange(ctx, method, c.API+path, in)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if refusal, ok := errors.AsType[*forge.Refusal](err); ok {
			return nil, refusal
		}
		if inRequest, ok := errors.AsType[*url.Error](err); ok {
			err = inRequest.Err
		}
		return nil, &forge.Unavailable{Reason: c.URL + " does not answer: " + c.Safe(err.Error())}
	}
	if out != nil {
		err = json.Unmarshal(r.body, out)
	}
	if r.status >= http.StatusMultipleChoices {
		return nil, c.failure(r)
	} else if err != nil {
		return nil, &forge.Unavailable{Reason: c.API + " does not answer as that forge's API: " + c.Safe(err.Error())}
	}
	return r.header, nil
}

// exchange makes a GET conditional, since GitHub does not count one that it answers with 304.
func (c *Client) exchange(ctx context.Context, method, address string, in any) (reply, error) {
	const largest = 64 << 20
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &body)
	if err != nil {
		return reply{}, err
	}
	request.Header = c.Header.Clone()
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "overlane")
	last, known := c.replies.Get(method + address)
	if known {
		request.Header.Set("If-None-Match", last.header.Get("ETag"))
	}
	response, err := (&http.Client{Transport: c.Transport, CheckRedirect: c.redirect, Timeout: time.Minute}).Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	r := reply{status: response.StatusCode, header: response.Header}
	if known && r.status == http.StatusNotModified {
		r = last
	} else if r.body, err = io.ReadAll(io.LimitReader(response.Body, largest)); err != nil {
		return reply{}, err
	}
	if method == http.MethodGet && r.status == http.StatusOK && r.header.Get("ETag") != "" {
		c.replies.Put(method+address, r)
	}
	return r, nil
}

// redirect follows a renamed repository. It never takes the token elsewhere, or lets a write become a read.
func (c *Client) redirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host && next.Method == first.Method &&
		len(via) < 5 {
		return nil
	}
	return &forge.Refusal{
		Reason: c.URL + " redirects to " + c.Safe(next.URL.Scheme+"://"+next.URL.Host+next.URL.Path),
		Remedy: "put the forge's present address into the remote, or into git config overlane.forgeUrl",
	}
}

func (c *Client) failure(r reply) error {
	var said struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(r.body, &said) // A proxy's page has no message, and its status will do.
	for _, detail := range said.Errors {
		said.Message += " " + detail.Message
	}
	message := c.Safe(cmp.Or(strings.TrimSpace(said.Message), http.StatusText(r.status)))
	switch wait := limitedFor(r, message, c.Clock.Now()); {
	case wait > 0:
		until := c.Clock.Now().Add(wait)
		c.limited.Put(struct{}{}, until)
		return c.atLimit(until)
	case r.status >= http.StatusInternalServerError || r.status == http.StatusRequestTimeout:
		return &forge.Unavailable{Reason: fmt.Sprintf("%s answers %d: %s", c.URL, r.status, message)}
	case r.status == http.StatusUnauthorized:
		return &forge.Refusal{
			Status: r.status, Reason: c.URL + " does not accept the token from " + c.TokenFrom,
			Remedy: "replace it with one that is valid there",
		}
	}
	return &forge.Refusal{Status: r.status, Reason: message}
}

// limitedFor is how long a rate limit lasts, or 0 if the reply is about none.
func limitedFor(r reply, message string, now time.Time) time.Duration {
	if r.status != http.StatusForbidden && r.status != http.StatusTooManyRequests {
		return 0
	}
	wait := time.Minute
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(r.header.Get("X-Ratelimit-Reset"), 10, 64); err == nil &&
		r.header.Get("X-Ratelimit-Remaining") == "0" {
		wait = time.Unix(reset, 0).Sub(now)
	} else if r.status == http.StatusForbidden && !strings.Contains(message, "rate limit") {
		return 0
	}
	return min(max(wait, time.Second), time.Hour)
}

func (c *Client) atLimit(until time.Time) error {
	return &forge.Unavailable{Reason: "the token is at the rate limit of " + c.URL, Until: until}
}

// Safe makes the forge's words one line of plain text without the token.
func (c *Client) Safe(s string) string {
	return text.Escape(strings.Join(strings.Fields(strings.ReplaceAll(s, c.Token, "[token]")), " "))
}

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

const fleetSize = 64

var pathsMade atomic.Int64

// newPath spreads files that nobody has claimed over 1,000 directories.
func newPath() string {
	n := pathsMade.Add(1)
	return fmt.Sprintf("src/app%d/pkg%d/file%d.go", n%25, n/25%40, n)
}

// requestFor fills in what the CLI would send from a checkout.
func requestFor(kind api.ScopeKind, pattern string) api.AcquireRequest {
	return api.AcquireRequest{
		Task:     "task-12",
		Secret:   api.ClaimSecretPrefix + rand.Text(),
		Scope:    []api.Scope{{Kind: kind, Pattern: pattern}},
		Position: api.Position{Branch: "feat/billing", Head: "89e6c98d92887913cadf06b2adb97f26cde4849b"},
	}
}

func newFile(int) api.AcquireRequest { return requestFor(api.ScopeFile, newPath()) }

// fileOrGlob makes every twentieth claim a glob. No literal prefix keeps these apart from the files.
func fileOrGlob(i int) api.AcquireRequest {
	switch i % 60 {
	case 0:
		r := requestFor(api.ScopeGlob, "**/*.md")
		r.Mode = api.ModeShared
		r.Task = r.Secret
		return r
	case 20:
		return requestFor(api.ScopeGlob, fmt.Sprintf("**/*.ext%d", pathsMade.Add(1)))
	case 40:
		return requestFor(api.ScopeGlob, fmt.Sprintf("src/**/gen%d/*.go", pathsMade.Add(1)))
	}
	return newFile(i)
}

type held struct {
	id     api.ClaimID
	secret string
}

func acquire(ctx context.Context, c client.Client, r api.AcquireRequest, want api.State) (held, error) {
	result, err := c.Acquire(ctx, r)
	if err == nil && (result.Claim.State != want || result.Claim.ID != api.ClaimIDFor(r.Secret)) {
		err = fmt.Errorf("%s on %s is %s; it should be new and %s", result.Claim.ID, r.Scope[0].Pattern,
			result.Claim.State, want)
	}
	return held{result.Claim.ID, r.Secret}, err
}

func (h held) release(ctx context.Context, c client.Client) error {
	_, err := c.Release(ctx, h.id, api.ReleaseRequest{Proof: api.Proof{Secret: h.secret}})
	return err
}

// fill makes n claims, and returns them with the rate at which they were granted.
func (l *lab) fill(agents []client.Client, n int, request func(int) api.AcquireRequest) ([]held, float64) {
	claims := make([]held, n)
	rate := share(agents, n, func(c client.Client, i int) (err error) {
		claims[i], err = acquire(l.ctx, c, request(i), api.StateActive)
		return err
	})
	return claims, rate
}

func acquireAndRelease(ctx context.Context, c client.Client, r api.AcquireRequest) error {
	h, err := acquire(ctx, c, r, api.StateActive)
	if err != nil {
		return err
	}
	return h.release(ctx, c)
}

// churn measures claims made and released a second, which leaves the board at its size.
func (l *lab) churn(agents []client.Client, request func(int) api.AcquireRequest) func() float64 {
	return func() float64 {
		return share(agents, 1800,
			func(c client.Client, i int) error { return acquireAndRelease(l.ctx, c, request(i)) })
	}
}

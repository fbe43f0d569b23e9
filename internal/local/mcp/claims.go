package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/secrets"
)

const (
	// longestWait leaves time, within api.MaxWait, to work out the hand-off.
	longestWait      = api.MaxWait - 5*time.Second
	mostClaimsListed = 50
)

type claimArguments struct {
	Path   string   `json:"path,omitempty" jsonschema:"A file, directory or glob, from the repository root"`
	Paths  []string `json:"paths,omitempty" jsonschema:"Several, granted all or none"`
	Lines  []string `json:"lines,omitempty" jsonschema:"Only lines, each like src/a.py:120-160"`
	Task   string   `json:"task,omitempty" jsonschema:"Default: that of your other claims, else the branch"`
	Label  string   `json:"label,omitempty" jsonschema:"A note for others"`
	TTL    string   `json:"ttl,omitempty" jsonschema:"A shorter lease, like 10m"`
	Mode   api.Mode `json:"mode,omitempty" jsonschema:"exclusive (default) or shared"`
	Branch string   `json:"branch,omitempty" jsonschema:"The branch that the work is on"`
	caller
}

func (a claimArguments) paths() []string {
	if a.Path == "" {
		return a.Paths
	}
	return append([]string{a.Path}, a.Paths...)
}

func (a claimArguments) who() caller {
	a.path = cmp.Or(cmp.Or(a.paths()...), cmp.Or(a.Lines...))
	return a.caller
}

func claimPath(ctx context.Context, w *checkout.Workspace, a claimArguments) (claimReply, error) {
	if len(a.paths())+len(a.Lines) == 0 {
		return claimReply{}, api.Invalid("path",
			"say what to claim, in path, paths or lines; . is the whole repository")
	}
	scopes, warnings, err := w.ReadScopesAndLines(ctx, a.paths(), nil, a.Lines)
	if err != nil {
		return claimReply{}, err
	}
	ttl, err := readDuration("ttl", a.TTL)
	if err != nil {
		return claimReply{}, err
	}
	secret := secrets.New()
	result, err := claims.Acquire(ctx, w, api.AcquireRequest{
		Scope: scopes, Task: a.Task, Label: a.Label, Mode: a.Mode, TTL: ttl,
		Position: api.Position{Branch: a.Branch}, Secret: secret,
	})
	if err != nil {
		return claimReply{}, err
	}
	reply := describeClaim(w, result, statusGranted, slices.Concat(warnings, warningsOfCaller(ctx)))
	// A repeated request finds the earlier claim, whose secret was given out then.
	if result.Claim.ID == api.ClaimIDFor(secret) {
		reply.Secret = secret
	}
	return reply, nil
}

func readDuration(field, input string) (api.Duration, error) {
	if strings.TrimSpace(input) == "" {
		return 0, nil
	}
	d, err := api.ParseDuration(input)
	if err != nil {
		return 0, api.Invalid(field, "%v", err)
	}
	// Zero would mean that nothing was asked for.
	return max(d, 1), nil
}

// oneClaim names the claim that a call is about.
type oneClaim struct {
	Claim api.ClaimID `json:"claim,omitempty" jsonschema:"Its id, like clm_abc123"`
	caller
}

func (a oneClaim) find(ctx context.Context, w *checkout.Workspace, queued bool) (api.Claim, error) {
	if a.Claim == "" && w.IsRemote() {
		return api.Claim{}, api.Invalid("claim", "is empty; give the id that claim_path returned")
	}
	found, err := claims.Select(ctx, w, claims.Selection{Claim: a.Claim, Queued: queued})
	if _, several := errors.AsType[claims.Ambiguous](err); several {
		return api.Claim{}, api.Invalid("claim", "is empty, and %v; give the id of one", err)
	} else if err != nil {
		return api.Claim{}, err
	}
	return found[0], nil
}

type waitArguments struct {
	Timeout string `json:"timeout,omitempty" jsonschema:"Return sooner, like 10s"`
	oneClaim
}

func waitClaim(ctx context.Context, w *checkout.Workspace, a waitArguments) (claimReply, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	timeout, err := readDuration("timeout", a.Timeout)
	if err != nil {
		return claimReply{}, err
	}
	c, err := a.find(ctx, w, true)
	if err != nil {
		return claimReply{}, err
	}
	result, err := claims.Wait(ctx, w, c.ID, min(cmp.Or(time.Duration(timeout), longestWait), longestWait))
	if err != nil {
		return claimReply{}, err
	}
	return describeClaim(w, result, statusGranted, news(ctx, w)), nil
}

// ownClaim names a claim and proves that it is the caller's.
type ownClaim struct {
	Secret string `json:"secret,omitempty" jsonschema:"From claim_path"`
	Fence  int64  `json:"fence,omitempty" jsonschema:"Fail unless this is the claim's fence"`
	oneClaim
}

func (a ownClaim) prove(ctx context.Context, w *checkout.Workspace) (api.Claim, api.Proof, error) {
	proof := api.Proof{Secret: strings.TrimSpace(a.Secret), Fence: a.Fence}
	if a.Claim == "" && proof.Secret != "" {
		a.Claim = api.ClaimIDFor(proof.Secret)
	}
	// A caller without a checkout must not fall back on a secret in the server's environment.
	if proof.Secret == "" && w.IsRemote() {
		return api.Claim{}, proof, api.Invalid("secret", "is empty; give the one that claim_path returned")
	}
	c, err := a.find(ctx, w, false)
	return c, proof, err
}

type renewArguments struct {
	TTL string `json:"ttl,omitempty" jsonschema:"The new lease, like 10m"`
	ownClaim
}

func renewClaim(ctx context.Context, w *checkout.Workspace, a renewArguments) (claimReply, error) {
	ttl, err := readDuration("ttl", a.TTL)
	if err != nil {
		return claimReply{}, err
	}
	c, proof, err := a.prove(ctx, w)
	if err != nil {
		return claimReply{}, err
	}
	result, err := claims.Renew(ctx, w, c, claims.Renewal{Proof: proof, TTL: ttl})
	if err != nil {
		return claimReply{}, err
	}
	return describeClaim(w, result, statusRenewed, news(ctx, w)), nil
}

type releaseArguments struct {
	Done bool `json:"done,omitempty" jsonschema:"The work is finished and committed"`
	Hold bool `json:"hold,omitempty" jsonschema:"With done: do not land it yet"`
	ownClaim
}

func releaseClaim(ctx context.Context, w *checkout.Workspace, a releaseArguments) (claimReply, error) {
	c, proof, err := a.prove(ctx, w)
	if err != nil {
		return claimReply{}, err
	}
	done := a.Done || claims.Selection{Claim: a.Claim}.KeepsDone(c)
	result, err := claims.Release(ctx, w, c, api.ReleaseRequest{Proof: proof, Done: done, Hold: a.Hold})
	if err != nil {
		return claimReply{}, err
	}
	reply := describeClaim(w, result, "", news(ctx, w))
	if result.Claim.State == api.StateExpired {
		// Under a supervisor, that is how a release frees the lines and offers nothing.
		reply.Status = status(api.StateReleased)
		reply.Next = "go on, or stop; the branch is offered once you have stopped"
	}
	if result.Claim.State == api.StateDone && w.Repo != nil {
		reply.Next = wordNext(&result)
	}
	return reply, nil
}

type listArguments struct {
	Mine bool   `json:"mine,omitempty" jsonschema:"Only yours"`
	Path string `json:"path,omitempty" jsonschema:"Only those that overlap this"`
	Task string `json:"task,omitempty"`
	caller
}

type listReply struct {
	Claims []claimView `json:"claims"`
	// You is the caller, to compare with a claim's holder.
	You      string   `json:"your_agent"`
	Caution  string   `json:"caution,omitempty"`
	Warnings []string `json:"warnings"`
}

func listClaims(ctx context.Context, w *checkout.Workspace, a listArguments) (reply listReply, err error) {
	filter := api.ClaimFilter{Mine: a.Mine, Task: a.Task, Limit: mostClaimsListed}
	if filter.PathFilter, err = w.ReadPathFilter(ctx, a.Path); err != nil {
		return reply, err
	}
	list, err := w.Client.Claims(ctx, filter)
	if err != nil {
		return reply, err
	}
	reply = listReply{Claims: []claimView{}, You: w.Client.Agent, Warnings: append([]string{}, news(ctx, w)...)}
	for _, c := range list.Claims {
		reply.Claims = append(reply.Claims, viewOf(c))
	}
	quotes := func(c api.Claim) bool { return c.Label != "" || c.Holder.Agent != w.Client.Agent }
	if slices.ContainsFunc(list.Claims, quotes) {
		reply.Caution = caution
	}
	if list.NextAfter != 0 {
		reply.Warnings = append(reply.Warnings,
			fmt.Sprintf("these are the first %d; narrow the list with path, task or mine", mostClaimsListed))
	}
	return reply, nil
}

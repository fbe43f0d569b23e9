// Package gitea reads Gitea's webhooks.
package gitea

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/forge"
)

// Webhook is how Gitea delivers.
func Webhook() forge.Webhook {
	return forge.Webhook{
		Forge: api.ProviderGitea, EventHeader: "X-Gitea-Event", SignatureHeader: "X-Gitea-Signature",
		Read: func(event, signature string, body []byte) forge.Delivery {
			// Of a form, Gitea signs only the payload.
			if bytes.HasPrefix(body, []byte("payload=")) {
				form, _ := url.ParseQuery(string(body)) // A broken form fails at its signature.
				body = []byte(form.Get("payload"))
			}
			return delivery{event, signature, body}
		},
	}
}

type delivery struct {
	event, signature string
	payload          []byte
}

func (delivery) Forge() api.Provider           { return api.ProviderGitea }
func (d delivery) Signed() []byte              { return d.payload }
func (d delivery) SignedBy(secret string) bool { return forge.IsHMAC(d.signature, secret, d.payload) }

func (delivery) Refusal() error {
	return api.Fail(api.CodeUnauthenticated, "X-Gitea-Signature is wrong, or this is not a Gitea project")
}

type payload struct {
	Repository struct {
		ID            json.Number
		FullName      string    `json:"full_name"`
		DefaultBranch string    `json:"default_branch"`
		UpdatedAt     time.Time `json:"updated_at"`
	}
	Ref           string
	RefType       string `json:"ref_type"`
	Before, After api.Commit

	Action  string
	Changes struct{ Ref *struct{} }
	Pull    struct {
		Number     int
		State      string
		Merged     bool
		MergedAs   api.Commit `json:"merge_commit_sha"`
		UpdatedAt  time.Time  `json:"updated_at"`
		Head, Base struct {
			// Label is the branch's name. Unlike the ref, it outlasts the branch.
			Label  string
			SHA    api.Commit
			RepoID int64 `json:"repo_id"`
		}
	} `json:"pull_request"`
}

func (d delivery) Update() (forge.Update, error) {
	if d.event != "push" && d.event != "delete" && d.event != "pull_request" {
		return forge.Update{}, nil
	}
	var p payload
	if err := json.Unmarshal(d.payload, &p); err != nil {
		return forge.Update{}, api.Invalid("body", "is not a %s payload: %v", d.event, err)
	}
	// A push has no time of its own. The repository's is that of the push before it, which orders them as well.
	r := p.Repository
	u := forge.Update{
		Repository: forge.Repository{
			ID:            r.ID.String(),
			Name:          r.FullName,
			DefaultBranch: r.DefaultBranch,
		},
		At: r.UpdatedAt,
	}
	switch branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/"); {
	case d.event == "push" && isBranch && !isZero(p.After):
		u.Change, u.Branch, u.Before, u.Head, u.Created = forge.Pushed, branch, p.Before, p.After, isZero(p.Before)
	case d.event == "delete" && p.RefType == "branch":
		u.Change, u.Branch = forge.Deleted, p.Ref
	case d.event == "pull_request":
		p.addPull(&u)
	}
	return u, nil
}

func (p payload) addPull(u *forge.Update) {
	pull := p.Pull
	u.Branch, u.Head, u.Pull, u.Target = pull.Head.Label, pull.Head.SHA, pull.Number, pull.Base.Label
	// One that was pushed to refs/for/ has no branch. Neither its pushes nor a fork's change the repository's time.
	if pull.Head.RepoID != pull.Base.RepoID || u.Branch == "" {
		u.ForkRef, u.At = "pull/"+strconv.Itoa(pull.Number), pull.UpdatedAt
		if u.Branch == "" {
			u.Branch = u.ForkRef
		}
	}
	switch {
	case p.Action == "closed" && pull.Merged:
		u.Change, u.Before, u.MergedAs, u.At = forge.Merged, u.Head, pull.MergedAs, pull.UpdatedAt
	case p.Action == "closed":
		u.Change, u.Before = forge.Declined, u.Head
	case pull.State == "closed":
	case p.Action == "opened", p.Action == "reopened", p.Action == "synchronized",
		p.Action == "edited" && p.Changes.Ref != nil:
		u.Change, u.InTurn = forge.Pushed, u.ForkRef != "" && p.Action == "synchronized"
	}
}

func isZero(c api.Commit) bool { return strings.Trim(string(c), "0") == "" }

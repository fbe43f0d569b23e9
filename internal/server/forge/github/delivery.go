// Package github reads GitHub's push and pull_request webhooks.
package github

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// MaxPayloadBytes is the size past which GitHub does not deliver.
const MaxPayloadBytes = 25 << 20

// Delivery is one request from GitHub.
type Delivery struct {
	Event     string // X-GitHub-Event
	Signature string // X-Hub-Signature-256
	Body      []byte
}

// SignedBy reports whether the body's HMAC-SHA256 under the secret is the signature.
func (d Delivery) SignedBy(secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Body)
	return secret != "" && hmac.Equal([]byte(d.Signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}

// Change is what became of a branch.
type Change string

// The changes that matter to a merge check.
const (
	Pushed  Change = "pushed"
	Deleted Change = "deleted"
	Merged  Change = "merged"
)

// Update is a delivery about one branch.
type Update struct {
	Change        Change
	Repository    string // owner/name
	DefaultBranch string
	Branch        string
	// Before is the tip that a push replaced, and Head the tip that it left, or that was
	// deleted or merged.
	Before, Head api.Commit
	// At is GitHub's time for the change, in whole seconds.
	At time.Time

	Pull int
	// Fork says that Branch is in another repository, whatever this one has of that name.
	Fork       bool
	MergedInto string
	MergedAs   api.Commit
}

type repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

type pushPayload struct {
	Ref           string
	Before, After api.Commit
	Deleted       bool
	Repository    struct {
		repository
		// In a push event, unlike the others, this is in Unix seconds.
		PushedAt int64 `json:"pushed_at"`
	}
}

type pullPayload struct {
	Action     string
	Number     int
	Before     api.Commit
	Repository repository
	Pull       struct {
		Merged    bool
		MergedAs  api.Commit `json:"merge_commit_sha"`
		UpdatedAt time.Time  `json:"updated_at"`
		Head      struct {
			Ref  string
			SHA  api.Commit
			Repo repository // null once a fork is deleted
		}
		Base struct{ Ref string }
	} `json:"pull_request"`
}

// Update reads the delivery. It returns nil for one that changes no branch, such as a
// ping, a tag or a new label.
func (d Delivery) Update() (*Update, error) {
	switch d.Event {
	case "push":
		var p pushPayload
		if err := d.decode(&p); err != nil {
			return nil, err
		}
		return p.update(), nil
	case "pull_request":
		var p pullPayload
		if err := d.decode(&p); err != nil {
			return nil, err
		}
		return p.update(), nil
	}
	return nil, nil
}

// decode takes both of the content types that a webhook can be set to.
func (d Delivery) decode(into any) (err error) {
	payload := d.Body
	if bytes.HasPrefix(payload, []byte("payload=")) {
		var form url.Values
		form, err = url.ParseQuery(string(payload))
		payload = []byte(form.Get("payload"))
	}
	if err = cmp.Or(err, json.Unmarshal(payload, into)); err != nil {
		return api.Invalid("body", "is not a %s payload: %v", d.Event, err)
	}
	return nil
}

func (p pushPayload) update() *Update {
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	if !isBranch {
		return nil
	}
	u := &Update{
		Change: Pushed, Repository: p.Repository.FullName, DefaultBranch: p.Repository.DefaultBranch,
		Branch: branch, Before: p.Before, Head: p.After, At: time.Unix(p.Repository.PushedAt, 0),
	}
	if p.Deleted {
		u.Change, u.Head = Deleted, p.Before
	}
	return u
}

func (p pullPayload) update() *Update {
	u := &Update{
		Change: Pushed, Repository: p.Repository.FullName, DefaultBranch: p.Repository.DefaultBranch,
		Branch: p.Pull.Head.Ref, Before: p.Before, Head: p.Pull.Head.SHA, At: p.Pull.UpdatedAt,
		Pull: p.Number, Fork: p.Pull.Head.Repo.FullName != p.Repository.FullName,
	}
	switch {
	case p.Action == "closed" && p.Pull.Merged:
		u.Change, u.MergedInto, u.MergedAs = Merged, p.Pull.Base.Ref, p.Pull.MergedAs
	case p.Action != "opened" && p.Action != "reopened" && p.Action != "synchronize":
		return nil
	}
	return u
}

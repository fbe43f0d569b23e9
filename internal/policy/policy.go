// Package policy holds a project's overlap policy and its rules, and works out the
// limits that apply to a scope. It is pure.
package policy

import (
	"cmp"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

const (
	day = api.Duration(24 * time.Hour)

	shortestDuration = api.Duration(time.Second)
	longestDuration  = 3650 * day
)

// Settings is everything about a project that decides a claim's fate.
type Settings struct {
	Policy api.Policy
	Rules  Rules
}

// Default is the policy of a new project.
func Default() api.Policy {
	return api.Policy{Overlap: api.OverlapSerialise, QueueTimeout: api.Duration(4 * time.Hour)}
}

// Change returns the policy with the parts that the change names replaced.
func Change(p api.Policy, change api.PolicyChange) (api.Policy, error) {
	overlap, err := readOverlap(change.Overlap)
	if err != nil {
		return p, err
	}
	p.Overlap = cmp.Or(overlap, p.Overlap)
	if change.QueueTimeout != 0 {
		p.QueueTimeout = change.QueueTimeout
	}
	if change.Peers != "" {
		if err := text.OneOf("peers", change.Peers, api.PeersAll, api.PeersAhead, api.PeersNone); err != nil {
			return p, err
		}
		p.Peers = change.Peers
	}
	if err := checkApproval(change.Approval); err != nil {
		return p, err
	}
	p.Approval = cmp.Or(change.Approval, p.Approval)
	if change.Base != nil {
		p.Base = *change.Base
	}
	return p, CheckDuration("queue_timeout", change.QueueTimeout)
}

// CheckDuration refuses a duration that is set and out of range.
func CheckDuration(field string, d api.Duration) error {
	if d != 0 && (d < shortestDuration || d > longestDuration) {
		return api.Invalid(field, "%s is out of range: the limits are %s and %s", d, shortestDuration, longestDuration)
	}
	return nil
}

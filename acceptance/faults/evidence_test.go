//go:build unix

package faults

import (
	"fmt"

	"github.com/overlane/overlane/api"
)

// lander records a failed verify and a landing between each two faults, and so holds evidence to its own promise:
// what was acknowledged is there, whole, whatever has happened since.
type lander struct {
	*workload
	acknowledged api.Commit
}

const evidenceProject = "evidence"

func newLander(w *workload) *lander {
	owner := w.servers[0].newProject(w.t, evidenceProject)
	must(owner.OpenBranch(w.t.Context(), api.OpenRequest{Position: api.Position{Branch: "work"}}))(w.t)
	return &lander{workload: w}
}

func (l *lander) checkAndRecord(n int) {
	c := l.servers[n%len(l.servers)].client(evidenceProject)
	b := must(c.Branches(l.t.Context(), api.BranchFilter{}))(l.t).Others[0]
	if l.acknowledged != "" &&
		(b.Verification == nil || b.Verification.Commit != l.acknowledged || b.LandedIn != l.acknowledged) {
		l.t.Fatalf("the evidence on %s is lost: %+v", l.acknowledged, b)
	}
	id := api.Commit(fmt.Sprintf("%040x", n+1))
	must(c.Report(l.t.Context(), api.BranchReport{
		Landings: []api.Landing{{Branch: "work", Head: id, In: id}},
		Verifications: []api.Verification{
			{
				Branch:  api.Side{Ref: "work", Commit: id},
				Base:    api.Side{Ref: "main", Commit: id},
				Commit:  id,
				Command: "false",
			},
		},
	}))(l.t)
	l.acknowledged = id
}

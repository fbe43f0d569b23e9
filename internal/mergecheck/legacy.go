package mergecheck

import (
	"cmp"

	"github.com/overlane/overlane/api"
)

// Standing is Finding.
type Standing = Finding

// HasActiveClaim reports whether somebody is still at work on the branch.
func HasActiveClaim(b api.Branch) bool { return Branch{Claims: b.Claims}.Progress() == AtWork }

// WayOut is WhoMoves with no evidence.
func (v View) WayOut(p Pair) string { return WhoMoves(p, v, nil) }

// Recorded is the view of somebody with no checkout.
func Recorded(known api.Branches) View {
	view := View{Base: Branch{Side: known.Base}}
	for _, b := range known.Branches {
		if head := cmp.Or(b.Pushed, b.Head); head != b.LandedHead {
			view.Open = append(view.Open, Branch{Side: api.Side{Ref: b.Name, Commit: head}, Claims: b.Claims})
		}
	}
	return view
}

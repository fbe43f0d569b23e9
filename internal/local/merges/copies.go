package merges

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/home"
)

// remembered is the last answer about a head. An answer about two commits never changes, so after the base has moved
// only its new commits have to be tried.
type remembered struct {
	Into api.Commit `json:"into"`
	Gone bool       `json:"gone,omitempty"`
	branch.Copied
}

// findCopies asks git which branches were squashed or rebased into their bases. The file of earlier answers only
// saves work, so failing to read or write it is no error.
func (g *gathered) findCopies(ctx context.Context) (map[branch.Copy]branch.Copied, error) {
	wanted := slices.DeleteFunc(g.Copies(), func(c branch.Copy) bool { return g.Graph.Contains(c.Head, c.Into) })
	if len(wanted) == 0 {
		return nil, nil
	}
	path := sharedFile(g.w.Repo, "copies.json")
	var earlier map[api.Commit]remembered
	if saved, err := os.ReadFile(path); err != nil || json.Unmarshal(saved, &earlier) != nil {
		earlier = nil
	}
	answers, ruledOut := map[branch.Copy]branch.Copied{}, map[api.Commit]api.Commit{}
	var asked []branch.Copy
	for _, c := range wanted {
		if last := earlier[c.Head]; last.Into == c.Into && last.Gone == c.Gone || g.Graph.Contains(c.Into, last.In) {
			answers[c] = last.Copied
		} else if asked = append(asked, c); last.In == "" && g.Graph.Contains(c.Into, last.Into) {
			ruledOut[c.Head] = last.Into
		}
	}
	if len(asked) == 0 {
		return answers, nil
	}
	merger, err := g.merger(ctx)
	if err != nil {
		return nil, err
	}
	found, err := merger.FindCopies(ctx, g.Graph, asked, ruledOut)
	if err != nil {
		return nil, err
	}
	now := map[api.Commit]remembered{}
	maps.Copy(answers, found)
	for _, c := range wanted {
		if !answers[c].Unknown && !g.Shallow {
			now[c.Head] = remembered{c.Into, c.Gone, answers[c]}
		}
	}
	if encoded, err := json.Marshal(now); err == nil {
		draft := path + "." + rand.Text()
		if home.WritePrivate(draft, string(encoded)) != nil || os.Rename(draft, path) != nil {
			os.Remove(draft)
		}
	}
	return answers, nil
}

package git

import (
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// noteAttributes says where a verdict may differ from a forge's, which ignores attributes, or from the user's
// own merge, which runs their drivers.
func (m *Merger) noteAttributes(ctx context.Context, pairs []Pair, verdicts []Verdict) error {
	var clean []*Verdict
	var again []Pair
	for i, v := range verdicts {
		verdicts[i].withAttributes = nil
		switch {
		case v.withAttributes == nil:
		case v.Result == api.ResultClean:
			clean, again = append(clean, &verdicts[i]), append(again, pairs[i])
		case v.Result == api.ResultConflict:
			drivers, err := v.withAttributes.customDrivers(ctx, v.Files)
			if err != nil {
				return err
			}
			if len(drivers) > 0 {
				verdicts[i].Reason = "the merge driver " + strings.Join(drivers, ", ") +
					" was not run, and may resolve it"
			}
		}
	}
	plain, err := m.check(ctx, again, layout.withoutAttributes, nil)
	for i, v := range plain {
		if v.Result == api.ResultConflict {
			clean[i].Reason = "is clean only through a merge attribute such as merge=union, in " +
				strings.Join(v.Files[:min(len(v.Files), 3)], ", ") + "; a forge's merge button may still refuse it"
		}
	}
	return err
}

// mergeAttributes maps each path to the value of its merge attribute.
func (g runner) mergeAttributes(ctx context.Context, paths []string) (map[string]string, error) {
	out, err := g.feed(ctx, nulEnded(paths), "check-attr", "-z", "--stdin", "merge")
	values := map[string]string{}
	// git prints the path, "merge" and the value for each.
	for parts := records(out, '\x00'); len(parts) >= 3; parts = parts[3:] {
		values[parts[0]] = parts[2]
	}
	return values, err
}

// customDrivers names the merge drivers of some files that are not git's own.
func (g runner) customDrivers(ctx context.Context, files []string) (drivers []string, err error) {
	values, err := g.mergeAttributes(ctx, files)
	for _, value := range values {
		if !slices.Contains([]string{"unspecified", "set", "unset", "text", "binary", "union"}, value) {
			drivers = append(drivers, value)
		}
	}
	return sortedSet(drivers), err
}

// NeedsDriver reports whether a merge into a commit may call for one of the user's merge drivers, which never run here.
func (h *History) NeedsDriver(id api.Commit) bool {
	h.merger.mu.Lock()
	defer h.merger.mu.Unlock()
	if l, err := h.merger.layoutOf(h.merger.objects, id); err != nil || !strings.Contains(l.merging, "merge=") {
		return false
	}
	drivers, err := h.merger.repo.git.lookup(h.ctx, "config", "--get-regexp", `^merge\..*\.driver$`)
	h.note(err)
	return drivers != ""
}

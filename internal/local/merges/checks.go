package merges

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Progress is told how many of a run's merges are done. It may be nil.
type Progress func(done, total int)

// merge runs the pairs through git.
func merge(ctx context.Context, merger *git.Merger, pairs []mergecheck.Pair, progress Progress) ([]api.Check, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	commits := make([]git.Pair, len(pairs))
	for i, p := range pairs {
		commits[i] = git.Pair{A: p.A.Commit, B: p.B.Commit}
	}
	verdicts, err := merger.Check(ctx, commits, func(done int) {
		if progress != nil {
			progress(done, len(pairs))
		}
	})
	if err != nil {
		return nil, err
	}
	version, err := git.Version(ctx)
	checks := make([]api.Check, len(pairs))
	for i, v := range verdicts {
		checks[i] = api.Check{
			A: pairs[i].A, B: pairs[i].B, Result: v.Result, OrderMatters: v.OrderMatters, GitVersion: version,
			Files: fileNames(v.Files[:min(len(v.Files), api.MaxFilesPerCheck)]), FileCount: len(v.Files), Reason: oneLine(v.Reason),
		}
	}
	return checks, err
}

func oneLine(reason string) string {
	return fmt.Sprintf("%.2000s", text.Escape(strings.Join(strings.Fields(reason), " ")))
}

// run checks the pairs and records the evidence. A pair with an unknown commit fails
// without a record, since evidence belongs to commits.
func (s *survey) run(ctx context.Context, pairs []mergecheck.Pair, progress Progress) (map[mergecheck.Pair]api.Check, error) {
	results := make(map[mergecheck.Pair]api.Check, len(pairs))
	reasons := map[string]string{}
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p mergecheck.Pair) bool {
		for _, side := range []api.Side{p.A, p.B} {
			if side.Commit == "" {
				if reasons[side.Ref] == "" {
					reasons[side.Ref] = s.missingRef(ctx, side.Ref)
				}
				results[p] = api.Check{A: p.A, B: p.B, Result: api.ResultFailed, Files: []string{}, Reason: reasons[side.Ref]}
				return true
			}
		}
		return false
	})
	checks, err := merge(ctx, s.merger, pairs, progress)
	if err != nil {
		return nil, err
	}
	s.markUntouched(ctx, checks)
	if checks, err = s.Client.RecordChecks(ctx, checks); err != nil {
		return nil, err
	}
	for i, check := range checks {
		results[pairs[i]] = check
	}
	return results, nil
}

// markUntouched notes the sides of a conflict that changed none of its files, which is
// half of what makes it inherited.
func (s *survey) markUntouched(ctx context.Context, checks []api.Check) {
	base := s.view.Base.Commit
	changed := map[api.Commit][]string{}
	touches := func(head api.Commit, files []string) bool {
		if _, listed := changed[head]; !listed {
			raw, err := s.Repo.Changed(ctx, base, head)
			if err != nil {
				return true
			}
			changed[head] = fileNames(raw)
		}
		// A conflict may name a directory.
		return slices.ContainsFunc(files, func(file string) bool {
			return slices.ContainsFunc(changed[head], func(name string) bool { return name == file || strings.HasPrefix(name, file+"/") })
		})
	}
	for i, c := range checks {
		if c.Result != api.ResultConflict || base == "" || c.A.Commit == base {
			continue
		}
		for _, side := range []api.Commit{c.A.Commit, c.B.Commit} {
			if !touches(side, c.Files) {
				checks[i].UntouchedBy = append(checks[i].UntouchedBy, side)
			}
		}
	}
}

func (s *survey) evidence(ctx context.Context, lookup api.CheckLookup) (mergecheck.Evidence, error) {
	found, err := s.Client.Checks(ctx, lookup)
	return mergecheck.NewEvidence(found.Checks), err
}

func fileNames(raw []string) []string {
	names := make([]string, len(raw))
	for i, name := range raw {
		names[i] = text.FileName(name)
	}
	return names
}

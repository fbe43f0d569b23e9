package lines

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// Checkout is a worktree, with the commit that has the home versions of its files.
type Checkout struct {
	Repo *git.Repo
	// Fork is where the branch left its base; "" when there is no commit yet.
	Fork api.Commit
	// Cloned says that others work in clones of their own, which may lack the newest versions.
	Cloned bool
}

// homes reads the home version of each file. It is no text where git would not merge it by lines.
func (c Checkout) homes(ctx context.Context, paths []string) ([]git.File, error) {
	if c.Fork == "" || len(paths) == 0 {
		return make([]git.File, len(paths)), nil
	}
	files, err := c.Repo.ReadFiles(ctx, prefixed(string(c.Fork)+":", paths))
	if err != nil {
		return nil, err
	}
	whole, err := c.Repo.MergedWhole(ctx, paths)
	for i, path := range paths {
		files[i].Text = files[i].Text && !whole[path]
	}
	return files, err
}

func prefixed(prefix string, paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = prefix + path
	}
	return names
}

// onDisk reads a file of the worktree. A link, a directory and a huge file are no text.
func (c Checkout) onDisk(path string) (git.File, error) {
	name := filepath.Join(c.Repo.Root, filepath.FromSlash(path))
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > git.MaxTextBytes {
		return git.File{}, err
	}
	content, err := os.ReadFile(name)
	return git.File{Content: string(content), Text: err == nil && git.IsText(string(content))}, err
}

// asStored gives a worktree's content the line ends that committing it would. git keeps CRLF in a
// file that it already stores so.
func (c Checkout) asStored(ctx context.Context, path string, file, home git.File) (git.File, error) {
	if !strings.Contains(file.Content, "\r\n") || strings.Contains(home.Content, "\r\n") {
		return file, nil
	}
	converts, err := c.Repo.StoresLF(ctx, path)
	if converts {
		file.Content = strings.ReplaceAll(file.Content, "\r\n", "\n")
	}
	return file, err
}

func countLines(content string) int {
	return strings.Count(strings.TrimSuffix(content, "\n"), "\n") + min(len(content), 1)
}

// Locate gives lines that are numbered as in the worktree their place in the home version. A file
// that cannot be merged by lines becomes a whole scope, with a warning. Other scopes stay as they are.
func (c Checkout) Locate(ctx context.Context, scopes []api.Scope) (_ []api.Scope, warnings []string, err error) {
	var (
		slots []int
		paths []string
	)
	for i, s := range scopes {
		if Unlocated(s) {
			slots, paths = append(slots, i), append(paths, s.Pattern)
		}
	}
	homes, err := c.homes(ctx, paths)
	if err != nil {
		return nil, nil, err
	}
	pairs := make([][2]string, len(slots))
	for i, slot := range slots {
		now, err := c.readNumbered(scopes[slot])
		if err == nil && homes[i].Text {
			now, err = c.asStored(ctx, paths[i], now, homes[i])
			pairs[i] = [2]string{homes[i].Content, now.Content}
		}
		if err != nil {
			return nil, nil, err
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, nil, err
	}
	scopes = slices.Clone(scopes)
	for i, slot := range slots {
		s := &scopes[slot]
		switch home := homes[i]; {
		case home.Text:
			inHome := api.Version{Blob: home.Blob, Ranges: forwardAll(s.Ranges, reversed(diffs[i]))}
			s.Lines = &api.Lines{Ranges: s.Ranges, Versions: []api.Version{inHome}}
		case home.Blob == "":
			s.Lines, warnings = nil, append(warnings, s.Pattern+" is not in the base yet, so it is claimed whole")
		default:
			s.Lines, warnings = nil, append(warnings,
				"git does not merge "+s.Pattern+" by lines, so it is claimed whole")
		}
	}
	scopes, err = c.withEarlierVersions(ctx, scopes)
	return scopes, warnings, err
}

// Unlocated reports whether a scope has lines that name no version yet.
func Unlocated(s api.Scope) bool { return s.Lines != nil && len(s.Versions) == 0 }

// readNumbered reads the file whose lines a user named, and refuses lines that it does not have.
func (c Checkout) readNumbered(s api.Scope) (git.File, error) {
	whole := api.Run(api.DoAcquire, "--path", s.Pattern)
	file, err := c.onDisk(s.Pattern)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, api.Invalid("lines", "%s does not exist here; claim a new file whole", s.Pattern).Do(whole)
	case err != nil:
		return file, api.Invalid("lines", "%v", err)
	case !file.Text:
		return file, api.Invalid("lines", "%s is binary, or no ordinary file of at most %d MiB; claim it whole",
			s.Pattern, git.MaxTextBytes>>20).Do(whole)
	}
	last := countLines(file.Content)
	if i := slices.IndexFunc(s.Ranges, func(r api.LineRange) bool { return r.To > last }); i >= 0 {
		return file, api.Invalid("lines", "%s is outside the file, which has %s",
			fmt.Sprint(s.Pattern, ":", text.Range(s.Ranges[i])), text.Count(last, "line"))
	}
	return file, nil
}

// withEarlierVersions adds each file's last few versions. A clone that has not fetched the home
// version cannot translate into it, and is then compared in its own.
func (c Checkout) withEarlierVersions(ctx context.Context, scopes []api.Scope) ([]api.Scope, error) {
	const mostVersions, mostRanges = 16, 4000
	ranges, found := 0, map[string]int{}
	for _, s := range scopes {
		if hasHome(s) {
			ranges, found[s.Pattern] = ranges+len(s.Ranges), 0
		}
	}
	if !c.Cloned || ranges == 0 || ranges > mostRanges {
		return scopes, nil
	}
	// A history that cannot be read costs only this courtesy.
	recent, _ := c.Repo.RecentReplacements(ctx, c.Fork)
	var wanted []api.FileVersion
	for _, r := range recent {
		if n, claimed := found[r.Path]; claimed && n < min(mostVersions, mostRanges/ranges) {
			wanted, found[r.Path] = append(wanted, api.FileVersion{Path: r.Path, Blob: r.Old}), n+1
		}
	}
	return Translate(ctx, c.Repo, scopes, wanted)
}

// showable lets the line before it stand for a place that has no lines of its own.
func showable(ranges []api.LineRange) []api.LineRange {
	for i, r := range ranges {
		if r.To < r.From {
			ranges[i] = api.LineRange{From: max(r.To, 1), To: max(r.To, 1)}
		}
	}
	return ranges
}

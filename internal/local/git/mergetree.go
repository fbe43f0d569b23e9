package git

import (
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// The output of `git merge-tree -z --name-only`, with NUL after every token:
//
//	one pair   <tree> <path>... ["" <message>...]      exit status 0 is clean, 1 a conflict
//	--stdin    (<status> <tree> <path>... "")...       status 1 is clean, 0 a conflict
//	message    <count> <path>{count} <type> <text>

// treeMerge is one merge as git reports it.
type treeMerge struct {
	clean bool
	tree  string
	files []string
}

// tokens is output that is yet to be read.
type tokens string

// next returns a token only if it is whole.
func (t *tokens) next() (string, bool) {
	token, rest, whole := strings.Cut(string(*t), "\x00")
	if !whole {
		return "", false
	}
	*t = tokens(rest)
	return token, true
}

// section returns the tokens before an empty one, and whether that empty one came.
func (t *tokens) section() (items []string, closed bool) {
	for {
		token, whole := t.next()
		if token == "" {
			return items, whole
		}
		items = append(items, token)
	}
}

// parseBatch returns the records before the first that is cut short or makes no sense.
func parseBatch(out string) []treeMerge {
	var merges []treeMerge
	for t := tokens(out); ; {
		record, closed := t.section()
		if !closed || len(record) < 2 || !isObjectID(record[1]) {
			return merges
		}
		merge := treeMerge{clean: record[0] == "1", tree: record[1], files: record[2:]}
		if merge.clean && len(merge.files) > 0 || !merge.clean && record[0] != "0" {
			return merges
		}
		merges = append(merges, merge)
	}
}

// parseSingle accepts no status without a tree: a missing commit exits 1, as a conflict does, and
// before 2.44 a missing tree exits 0.
func parseSingle(out outcome) (treeMerge, bool) {
	t := tokens(out.stdout)
	tree, _ := t.next()
	switch {
	case !isObjectID(tree) || out.reportedError():
		return treeMerge{}, false
	case out.status == 0:
		return treeMerge{clean: true, tree: tree}, t == ""
	}
	files, _ := t.section()
	if len(files) == 0 {
		files = t.conflictPaths()
	}
	return treeMerge{tree: tree, files: files}, out.status == 1
}

// conflictPaths reads the paths of the messages that announce a conflict. They are all that git says
// of a conflict that belongs to no file, such as a directory renamed to two places.
func (t *tokens) conflictPaths() []string {
	var conflicted []string
	for {
		token, _ := t.next()
		count, err := strconv.Atoi(token)
		if err != nil || count < 0 || count > len(*t) {
			return conflicted
		}
		paths := make([]string, count)
		for i := range paths {
			paths[i], _ = t.next()
		}
		kind, _ := t.next()
		if _, whole := t.next(); whole && strings.HasPrefix(kind, "CONFLICT") {
			conflicted = append(conflicted, paths...)
		}
	}
}

// reportedError reports whether git met an error, which does not always stop it.
func (o outcome) reportedError() bool {
	return strings.Contains("\n"+o.stderr, "\nerror:")
}

func (m treeMerge) verdict(p Pair) Verdict {
	if m.clean {
		return Verdict{Result: api.ResultClean, Tree: m.tree}
	}
	files := make([]string, len(m.files))
	for i, name := range m.files {
		files[i] = ownName(name, p)
	}
	return Verdict{Result: api.ResultConflict, Files: sortedSet(files), Tree: m.tree}
}

// ownName undoes git's moving a file out of the way of a directory or a link, to
// "<path>~<commit>" or "<path>~<commit>_<n>".
func ownName(name string, p Pair) string {
	if at := strings.LastIndexByte(name, '~'); at > 0 {
		if side, _, _ := strings.Cut(name[at+1:], "_"); side == string(p.A) || side == string(p.B) {
			return name[:at]
		}
	}
	return name
}

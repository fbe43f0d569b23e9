package git

import (
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// The output of `git merge-tree -z --name-only --messages`, with NUL after every token:
//
//	one pair   <tree> <path>... "" <message>...                    exit status 0 is clean, 1 a conflict
//	--stdin    (<status> <tree> <path>... "" <message>... "")...   status 1 is clean, 0 a conflict
//	message    <count> <path>{count} <type> <text>

// treeMerge is one merge as git reports it.
type treeMerge struct {
	succeeded bool
	tree      string
	// unmerged is the files that git lists, and announced the paths of its messages about conflicts.
	unmerged, announced []string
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
		merge := treeMerge{succeeded: record[0] == "1", tree: record[1], unmerged: record[2:]}
		merge.announced = t.conflictPaths()
		if end, whole := t.next(); end != "" || !whole ||
			merge.succeeded && len(merge.unmerged) > 0 || !merge.succeeded && record[0] != "0" {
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
	if !isObjectID(tree) || out.reportedError() {
		return treeMerge{}, false
	}
	unmerged, closed := t.section()
	merge := treeMerge{succeeded: out.status == 0, tree: tree, unmerged: unmerged, announced: t.conflictPaths()}
	return merge, out.status == 1 || merge.succeeded && closed && len(unmerged) == 0 && t == ""
}

// conflictPaths reads messages for as long as they are whole, and returns the paths of those that announce a conflict.
func (t *tokens) conflictPaths() (conflicted []string) {
	for rest := *t; ; *t = rest {
		token, _ := rest.next()
		count, err := strconv.Atoi(token)
		if err != nil || count < 0 || count > len(rest) {
			return conflicted
		}
		paths := make([]string, count)
		for i := range paths {
			paths[i], _ = rest.next()
		}
		kind, _ := rest.next()
		if _, whole := rest.next(); !whole {
			return conflicted
		} else if strings.HasPrefix(kind, "CONFLICT") {
			conflicted = append(conflicted, paths...)
		}
	}
}

// reportedError reports whether git met an error, which does not always stop it.
func (o outcome) reportedError() bool {
	return strings.Contains("\n"+o.stderr, "\nerror:")
}

// verdict goes by the messages too. They are all that git says of a conflict that belongs to no file, as when a
// directory is renamed to two places, and of one over which it succeeds by mistake.
func (m treeMerge) verdict(p Pair) Verdict {
	if m.succeeded && len(m.announced) == 0 {
		return Verdict{Result: api.ResultClean, Tree: m.tree}
	}
	listed := m.unmerged
	if len(listed) == 0 {
		listed = m.announced
	}
	files := make([]string, len(listed))
	for i, name := range listed {
		files[i] = ownName(name, p)
	}
	return Verdict{Result: api.ResultConflict, Files: sortedSet(files), Tree: m.tree, gitGoesOn: m.succeeded}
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

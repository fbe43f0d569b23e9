package scope

// An element matches one character of a name, or one name of a path.
type element[E any] interface {
	// meets reports whether some character, or name, matches both.
	meets(E) bool
}

// A sequence is runs of elements with a gap of any length between each two.
// The one shape serves twice: characters around * make a segment, and segments
// around ** make a path. A sequence of a single run is closed.
type sequence[E element[E]] [][]E

func (s sequence[E]) closed() bool  { return len(s) == 1 }
func (s sequence[E]) head() []E     { return s[0] }
func (s sequence[E]) tail() []E     { return s[len(s)-1] }
func (s sequence[E]) middle() [][]E { return s[1 : len(s)-1] }

// meets reports whether something matches both sequences.
func (s sequence[E]) meets(o sequence[E]) bool {
	switch {
	case s.closed() && o.closed():
		return len(s.head()) == len(o.head()) && headsMeet(s.head(), o.head())
	case s.closed():
		return o.fit(s.head(), nil)
	case o.closed():
		return s.fit(o.head(), nil)
	}
	// Each side's gaps can swallow the other's middle, so only the ends count.
	return tailsMeet(s.tail(), o.tail()) && headsMeet(s.head(), o.head())
}

func headsMeet[E element[E]](a, b []E) bool {
	for i := range min(len(a), len(b)) {
		if !a[i].meets(b[i]) {
			return false
		}
	}
	return true
}

func tailsMeet[E element[E]](a, b []E) bool {
	n := min(len(a), len(b))
	return headsMeet(a[len(a)-n:], b[len(b)-n:])
}

// fit reports whether the runs of an open sequence can be laid over fixed, and
// copies them to their places in laid unless that is nil. Positions do not
// depend on each other, so the leftmost place for each run is always right.
func (s sequence[E]) fit(fixed, laid []E) bool {
	from, to := len(s.head()), len(fixed)-len(s.tail())
	if from > to || !tailsMeet(s.tail(), fixed) || !headsMeet(s.head(), fixed) {
		return false
	}
	if laid != nil {
		copy(laid, s.head())
		copy(laid[to:], s.tail())
	}
	for _, run := range s.middle() {
		at := search(run, fixed[from:to])
		if at < 0 {
			return false
		}
		if laid != nil {
			copy(laid[from+at:], run)
		}
		from += at + len(run)
	}
	return true
}

// search returns the first offset at which run meets text, or -1.
//
// The usual linear searches do not hold with wildcards on both sides. Trying
// every offset is slow only when attempts fail late, and then the same few
// elements of run or of text are to blame each time, so those are tried first.
func search[E element[E]](run, text []E) int {
	type culprit struct{ inRun, inText int }
	var culprits []culprit
offsets:
	for at := 0; at+len(run) <= len(text); at++ {
		for _, c := range culprits {
			if !run[c.inRun].meets(text[at+c.inRun]) || c.inText >= at && !run[c.inText-at].meets(text[c.inText]) {
				continue offsets
			}
		}
		for i := range run {
			if !run[i].meets(text[at+i]) {
				if i > 4+2*len(culprits) {
					culprits = append(culprits, culprit{i, at + i})
				}
				continue offsets
			}
		}
		return at
	}
	return -1
}

// align lays two sequences that meet side by side, without gaps: whatever
// matches a[i] and b[i] at every i matches both. Where both are open, any
// elements may be inserted at gap; otherwise gap is -1.
func (s sequence[E]) align(o sequence[E]) (a, b []E, gap int) {
	switch {
	case s.closed() && o.closed():
		return s.head(), o.head(), -1
	case o.closed():
		return o.align(s)
	case s.closed():
		laid := append([]E(nil), s.head()...)
		o.fit(s.head(), laid)
		return s.head(), laid, -1
	}
	row := append([]E(nil), longer(s.head(), o.head())...)
	gap = len(row)
	for _, runs := range [][][]E{s.middle(), o.middle()} {
		for _, run := range runs {
			row = append(row, run...)
		}
	}
	row = append(row, longer(s.tail(), o.tail())...)
	return s.withEnds(row), o.withEnds(row), gap
}

// withEnds returns a copy of row that starts and ends as the sequence does.
func (s sequence[E]) withEnds(row []E) []E {
	row = append([]E(nil), row...)
	copy(row, s.head())
	copy(row[len(row)-len(s.tail()):], s.tail())
	return row
}

func longer[E any](a, b []E) []E {
	if len(a) > len(b) {
		return a
	}
	return b
}

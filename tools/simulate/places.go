package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const mostLinesEdited = 20

// place is where an agent edits: the lines of a file that began as from to to, or else its end.
// Each line starts with the number that it began with, so a place is found after others' edits.
type place struct {
	file     string
	from, to int
}

func firstContent(lines int) string {
	if lines == 0 {
		return "routes:\n"
	}
	var content strings.Builder
	for n := range lines {
		fmt.Fprintln(&content, n+1, "as it began")
	}
	return content.String()
}

func (p place) has(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	n, err := strconv.Atoi(word)
	return err == nil && p.from <= n && n <= p.to
}

// numberedIn writes the place as --lines takes it.
func (p place) numberedIn(content string) string {
	var first, last int
	for i, line := range strings.Split(content, "\n") {
		if p.has(line) {
			first, last = cmp.Or(first, i+1), i+1
		}
	}
	return fmt.Sprintf("%s:%d-%d", p.file, first, last)
}

// edited changes each line of the place, and adds one that ends in the author's name.
func (p place) edited(content, author string) string {
	if p.from == 0 {
		return content + author + "\n"
	}
	var edited strings.Builder
	added := false
	for line := range strings.Lines(content) {
		if p.has(line) {
			number, rest, _ := strings.Cut(line, " ")
			if !added {
				fmt.Fprintln(&edited, number, "added by", author)
			}
			line, added = number+" ("+author+") "+rest, true
		}
		edited.WriteString(line)
	}
	return edited.String()
}

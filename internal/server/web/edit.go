package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// A form that edits stored values sends back, in this field, those that it started from. Only
// what its user changed is saved, and never over a value that the page did not show.
const shownField = "shown"

// edit gives a form the stored values to start from, unless it is coming back as it was typed.
func (v *visit) edit(id string, stored url.Values) {
	stored.Set(shownField, stored.Encode())
	v.prefill(id, stored)
}

// Shown is the value of the hidden field that holds what the form started from.
func (f *form) Shown() string { return f.values.Get(shownField) }

func (f *form) shown() url.Values {
	shown, _ := url.ParseQuery(f.Shown()) // What is mangled counts as not shown.
	return shown
}

// changed reports whether the user gave a field another value than the page did.
func (f *form) changed(name string) bool {
	return f.values.Has(name) && f.Value(name) != f.shown().Get(name)
}

// untouched reports whether the form started from stored values, and its user changed none.
func (f *form) untouched() bool {
	return f.Shown() != "" && !slices.ContainsFunc(slices.Collect(maps.Keys(f.shown())), f.changed)
}

// ifChanged is the value of a field that the user changed, and otherwise empty.
func (f *form) ifChanged(name string) string {
	if !f.changed(name) {
		return ""
	}
	return f.Value(name)
}

// about forgets the values that the form started from if they belong to another rule or module than the one now named.
func (f *form) about(field, subject string) {
	if f.values.Has(shownField) && f.shown().Get(field) != subject {
		f.values.Set(shownField, "")
	}
}

// checkAgainst refuses to replace a stored value that the page did not show: in a field that was
// changed, or in one named as replaced. The form then starts from what is stored, so saving again goes through.
func (f *form) checkAgainst(stored url.Values, replaced ...string) (err error) {
	if !f.values.Has(shownField) {
		return nil
	}
	shown := f.shown()
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		value := stored.Get(name)
		if value != shown.Get(name) && value != f.Value(name) && (f.changed(name) || slices.Contains(replaced, name)) {
			err = f.unreadable(name, "this is %s now, which the page did not show; save again to replace it",
				cmp.Or(strings.ReplaceAll(value, "\n", ", "), "not set"))
		}
	}
	if err != nil {
		for name := range stored {
			if !f.changed(name) {
				f.values.Set(name, stored.Get(name))
			}
		}
		f.values.Set(shownField, stored.Encode())
	}
	return err
}

// unlessZero writes a setting as its field shows it.
func unlessZero[T api.Duration | int](value T) []string {
	if value == 0 {
		return []string{""}
	}
	return []string{fmt.Sprint(value)}
}

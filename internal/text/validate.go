package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
)

// Line refuses a value that is too long or is not one line of plain text.
func Line(field, value string, most int) error {
	switch length := utf8.RuneCountInString(value); {
	case !utf8.ValidString(value):
		return api.Invalid(field, "is not valid UTF-8")
	case length > most:
		return api.Invalid(field, "is %d characters long; the limit is %d", length, most)
	case strings.ContainsFunc(value, unicode.IsControl):
		return api.Invalid(field, "must not contain control characters")
	}
	return nil
}

// Name refuses what Line does, and an empty value.
func Name(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return api.Invalid(field, "must not be empty")
	}
	return Line(field, value, api.MaxNameLength)
}

// OneOf refuses a value that is none of the choices.
func OneOf[T ~string](field string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return api.Invalid(field, "%q is not one of %s", value, strings.Join(names, ", "))
}

// FirstInvalid returns the first fault among the results of checks that have all been made.
// It is not for steps with an effect, because a failure stops none of them.
func FirstInvalid(results ...error) error { return cmp.Or(results...) }

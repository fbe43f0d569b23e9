package web

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

// form is what was typed into one of a page's forms, and what is wrong with it.
type form struct {
	id     string
	values url.Values
	// problems is by field; the one under "" is about the form as a whole.
	problems map[string]string
}

func (v *visit) fill(id string, values url.Values) *form {
	v.forms[id] = &form{id: id, values: values, problems: map[string]string{}}
	return v.forms[id]
}

func (v *visit) posted(id string) *form  { return v.fill(id, v.r.PostForm) }
func (v *visit) queried(id string) *form { return v.fill(id, v.r.URL.Query()) }

// prefill gives a form its first values, unless it is coming back as it was typed.
func (v *visit) prefill(id string, values url.Values) {
	if v.forms[id] == nil {
		v.fill(id, values)
	}
}

// Form returns a form of the page, blank unless it was filled.
func (v *visit) Form(id string) *form {
	v.prefill(id, url.Values{})
	return v.forms[id]
}

// blame records a fault in the input on its form. Any other error is returned.
func (v *visit) blame(f *form, err error) error {
	failure, refused := errors.AsType[*api.Failure](err)
	if !refused || failure.GetStatus() != http.StatusBadRequest {
		return err
	}
	v.status = http.StatusBadRequest
	field := failure.Cause.Field
	message := strings.TrimPrefix(failure.Cause.Message, field+": ")
	if f.values.Has(field) {
		f.problems[field] = message
	} else if len(f.problems) == 0 {
		f.problems[""] = failure.Cause.Message
	}
	return nil
}

// reject shows a form again with its fault, on the page that it came from.
func (v *visit) reject(f *form, err error, page handler) error {
	if err := v.blame(f, err); err != nil {
		return err
	}
	return page(v)
}

// Value is a field without the spaces, or the byte order mark, that pasting puts around it.
// A browser sends each line end as CRLF.
func (f *form) Value(name string) string {
	value := strings.ReplaceAll(f.values.Get(name), "\r\n", "\n")
	return strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// Any reports whether one of the fields has a value.
func (f *form) Any(names ...string) bool {
	for _, name := range names {
		if f.Value(name) != "" {
			return true
		}
	}
	return false
}

// Problem is what is wrong with the form as a whole.
func (f *form) Problem() string { return f.problems[""] }

// Failed reports whether anything is wrong.
func (f *form) Failed() bool { return len(f.problems) > 0 }

// unreadable marks a field at once, so that one answer shows every such fault.
func (f *form) unreadable(name, format string, args ...any) error {
	failure := api.Invalid(name, format, args...)
	f.problems[name] = strings.TrimPrefix(failure.Cause.Message, name+": ")
	return failure
}

// duration reads an optional field. The service takes zero for absent, so it is refused here.
func (f *form) duration(name string, into *api.Duration) (err error) {
	if f.Value(name) == "" {
		return nil
	}
	if *into, err = api.ParseDuration(f.Value(name)); err != nil {
		return f.unreadable(name, "%v", err)
	} else if *into == 0 {
		return f.unreadable(name, "must be at least 1s")
	}
	return nil
}

// count reads an optional field.
func (f *form) count(name string, into *int) (err error) {
	if f.Value(name) == "" {
		return nil
	}
	if *into, err = strconv.Atoi(f.Value(name)); err != nil || *into < 1 {
		return f.unreadable(name, "%q is not a whole number of at least 1", f.Value(name))
	}
	return nil
}

// path reads the optional field of that name as the CLI reads --path outside a checkout.
func (f *form) path(into *api.PathFilter) error {
	if f.Value("path") == "" {
		return nil
	}
	read, _, err := scope.Reader{}.Path(f.Value("path"))
	if err != nil {
		return f.unreadable("path", "%v", err)
	}
	*into = api.PathFilter{Path: read.Pattern, PathKind: read.Kind}
	return nil
}

// pathFilter is path for a search. A directory could hold a match of nearly any glob, so a name that
// may be a file's, such as Dockerfile, is read as one. That still finds what is spelled as lying below it.
func (f *form) pathFilter(into *api.PathFilter) error {
	err := f.path(into)
	typed := f.Value("path")
	if into.PathKind == api.ScopeDirectory && into.Path != "." && strings.TrimRight(typed, `/\`) == typed {
		into.PathKind = api.ScopeFile
	}
	return err
}

// literalPath is path for a field that takes no glob.
func (f *form) literalPath(into *string) error {
	var read api.PathFilter
	err := f.path(&read)
	*into = read.Path
	if read.PathKind == api.ScopeGlob {
		return f.unreadable("path", "must be a file or a directory, not a glob")
	}
	return err
}

// position reads a number that only links carry. A mangled one leads to the first page.
func (f *form) position(name string) int {
	n, _ := strconv.Atoi(f.Value(name))
	return max(n, 0)
}

// field is one control as a template draws it.
type field struct {
	ID, Name, Label, Value, Problem string
	// Hint is an input's placeholder, or the name of a select's empty choice.
	Hint    string
	Choices []string
}

// Field describes a control for the templates "input" and "select".
func (f *form) Field(name, label, hint string, choices ...string) field {
	return field{
		ID: f.id + "-" + name, Name: name, Label: label, Value: f.values.Get(name), Problem: f.problems[name],
		Hint: hint, Choices: choices,
	}
}

// Among returns the field with a list of choices.
func (f field) Among(choices []string) field {
	f.Choices = choices
	return f
}

func names[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

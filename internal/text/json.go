package text

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"unicode"

	"github.com/overlane/overlane/api"
)

// DecodeJSON reads one JSON value with no unknown field, so that a misspelt key is not
// silently dropped. Its error names the field or the line at fault.
func DecodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return api.Invalid(cmp.Or(fieldPath(mismatch.Field), "body"), "expected %s, found %s", jsonType(mismatch.Type),
			mismatch.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return api.Fail(api.CodeInvalid, "not valid JSON, on line %d: %v",
			1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return api.Fail(api.CodeInvalid, "not valid JSON: it ends too early")
	case err != nil:
		return api.Fail(api.CodeInvalid, "%s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return api.Fail(api.CodeInvalid, "not valid JSON: more follows the first value")
	}
	return nil
}

// fieldPath drops the Go names of embedded structs, which are not in the JSON.
func fieldPath(field string) string {
	var keys []string
	for key := range strings.SplitSeq(field, ".") {
		if !strings.ContainsFunc(key, unicode.IsUpper) {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ".")
}

func jsonType(t reflect.Type) string {
	if t == reflect.TypeFor[api.Duration]() {
		return "a duration like 90s, 30m, 48h or 7d"
	}
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	default:
		return "a whole number"
	}
}

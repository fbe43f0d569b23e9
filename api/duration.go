package api

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a length of time, written like 90s, 30m, 48h, 7d or 1d12h.
type Duration time.Duration

// ParseDuration reads a duration that is not negative.
func ParseDuration(input string) (Duration, error) {
	text := strings.ToLower(strings.TrimSpace(input))
	total, rest := 0.0, text
	var dayErr error
	if days, after, found := strings.Cut(text, "d"); found {
		total, dayErr = strconv.ParseFloat(days, 64)
		total, rest = total*float64(day), after
		if rest == "" {
			rest = "0"
		}
	}
	part, err := time.ParseDuration(strings.ReplaceAll(rest, " ", ""))
	if dayErr != nil || err != nil || part < 0 || math.IsNaN(total) || total < 0 || total+float64(part) >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a duration: write it like 90s, 30m, 48h or 7d", input)
	}
	return Duration(time.Duration(total) + part), nil
}

// String writes the duration in its largest whole units; ParseDuration reads it back.
func (d Duration) String() string {
	span := time.Duration(d)
	if span > 2*day && span%day == 0 {
		return strconv.FormatInt(int64(span/day), 10) + "d"
	}
	text := span.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if *d, err = ParseDuration(string(text)); err != nil {
		// To this one type of error, encoding/json adds the name of the field.
		return &json.UnmarshalTypeError{Value: strconv.Quote(string(text)), Type: reflect.TypeFor[Duration]()}
	}
	return nil
}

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
	invalid := fmt.Errorf("%q is not a duration: write it like 90s, 30m, 48h or 7d", input)
	var total time.Duration
	parts := strings.Fields(strings.Replace(strings.ToLower(input), "d", "d ", 1))
	for i, part := range parts {
		unit := time.Duration(1)
		if days, found := strings.CutSuffix(part, "d"); found && i == 0 && strings.Trim(days, "0123456789.") == "" {
			part, unit = days+"h", 24
		}
		span, err := time.ParseDuration(part)
		if err != nil || span < 0 || span > (math.MaxInt64-total)/unit {
			return 0, invalid
		}
		total += span * unit
	}
	if len(parts) == 0 {
		return 0, invalid
	}
	return Duration(total), nil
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

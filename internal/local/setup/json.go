package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	emptyObject = "{}"
	emptyArray  = "[]"
)

// node is an object or an array in a JSON file, whose every other byte stays as it is.
type node struct {
	*hujson.Value
	// margin is the line end and the indentation of the node's own line; step is one level more.
	// With no margin, what is added stays on one line.
	margin, step string
}

// editJSON applies an edit to a file's text. It returns "" if that leaves nothing in it.
func editJSON(old string, comments bool, edit func(node) error) (string, error) {
	source := old
	if strings.TrimSpace(old) == "" {
		source = emptyObject + lineEnd(old)
	}
	// hujson accepts comments and trailing commas, which most tools do not.
	strict := json.Unmarshal([]byte(source), new(json.RawMessage))
	if malformed, ok := errors.AsType[*json.SyntaxError](strict); ok && !comments {
		line := 1 + strings.Count(source[:max(0, malformed.Offset-1)], "\n")
		return "", fmt.Errorf("line %d is not valid JSON: %w", line, malformed)
	}
	value, err := hujson.Parse([]byte(source))
	if err != nil {
		return "", err
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return "", errors.New("it does not hold a JSON object")
	}
	root := node{Value: &value, margin: lineEnd(source), step: "  "}
	if len(object.Members) > 0 {
		before := object.Members[0].Name.BeforeExtra
		margin, _, _ := bytes.Cut(before[bytes.LastIndexByte(before, '\n')+1:], []byte("/"))
		root.step = cmp.Or(string(margin), root.step)
	}
	switch err := edit(root); {
	case err != nil || value.String() == source:
		return old, err
	case isEmpty(&value):
		return "", nil
	}
	return value.String(), nil
}

func encode[T hookEntry | hookGroup | map[string]string](entry T) string {
	// Strings and numbers always encode.
	encoded, _ := json.Marshal(entry)
	return string(encoded)
}

func (n node) slots(name string) (found []int) {
	for i, member := range n.Value.Value.(*hujson.Object).Members {
		if member.Name.Value.(hujson.Literal).String() == name {
			found = append(found, i)
		}
	}
	return found
}

func (n node) find(name string) *hujson.Value { return n.Find("/" + name) }

// stringAt returns "" where there is no string.
func stringAt(value *hujson.Value, pointer string) string {
	if found := value.Find(pointer); found != nil && found.Value.Kind() == '"' {
		return found.Value.(hujson.Literal).String()
	}
	return ""
}

// slotOf finds a literal in an array.
func (n node) slotOf(literal string) int {
	return slices.IndexFunc(n.Value.Value.(*hujson.Array).Elements, func(element hujson.Value) bool {
		found, _ := element.Value.(hujson.Literal)
		return string(found) == literal
	})
}

// child returns an object's member, which must be of the same kind as empty. If it is
// missing or null, create makes it.
func (n node) child(name, empty string, create bool) (child node, found bool, err error) {
	if len(n.slots(name)) > 1 {
		return child, false, fmt.Errorf("the key %q appears twice", name)
	}
	if value := n.find(name); value == nil || value.Value.Kind() == 'n' {
		if !create {
			return child, false, nil
		}
		n.removeMember(name)
		n.add(name, empty)
	}
	// A copy, which shares the members, because removing a sibling moves the original.
	child = node{Value: new(*n.find(name)), margin: n.margin + n.step, step: n.step}
	if child.Value.Value.Kind() != hujson.Kind(empty[0]) {
		return child, false, fmt.Errorf("%q must be like %s", name, empty)
	}
	return child, true, nil
}

// add appends JSON of our own making to an object, under a name, or to an array.
func (n node) add(name, compact string) {
	var laidOut bytes.Buffer
	indentation := strings.TrimLeft(n.margin, "\r\n")
	if n.margin == "" {
		laidOut.WriteString(compact)
	} else {
		_ = json.Indent(&laidOut, []byte(compact), indentation+n.step, n.step)
	}
	value, _ := hujson.Parse(bytes.ReplaceAll(laidOut.Bytes(), []byte("\n"), []byte(lineEnd(n.margin))))
	if isEmpty(n.Value) && len(bytes.TrimSpace(*closingSpace(n.Value))) == 0 {
		*closingSpace(n.Value) = hujson.Extra(n.margin)
	}
	switch parent := n.Value.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: hujson.Extra(n.margin + n.step), Value: hujson.String(name)}
		parent.Members = append(parent.Members, hujson.ObjectMember{Name: key, Value: value})
	case *hujson.Array:
		value.BeforeExtra = hujson.Extra(n.margin + n.step)
		parent.Elements = append(parent.Elements, value)
	}
}

func (n node) removeMember(name string) {
	for _, slot := range slices.Backward(n.slots(name)) {
		removeAt(n.Value, slot)
	}
}

func (n node) removeIfEmpty(name string, child node) {
	if isEmpty(child.Value) {
		n.removeMember(name)
	}
}

// removeAt also drops the space after what is now the last value, which hujson would take for a trailing comma.
func removeAt(composite *hujson.Value, slot int) {
	switch c := composite.Value.(type) {
	case *hujson.Object:
		if c.Members = slices.Delete(c.Members, slot, slot+1); len(c.Members) > 0 {
			c.Members[len(c.Members)-1].Value.AfterExtra = nil
		}
	case *hujson.Array:
		if c.Elements = slices.Delete(c.Elements, slot, slot+1); len(c.Elements) > 0 {
			c.Elements[len(c.Elements)-1].AfterExtra = nil
		}
	}
}

func closingSpace(composite *hujson.Value) *hujson.Extra {
	if object, ok := composite.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &composite.Value.(*hujson.Array).AfterExtra
}

func isEmpty(composite *hujson.Value) bool {
	if object, ok := composite.Value.(*hujson.Object); ok {
		return len(object.Members) == 0
	}
	return len(composite.Value.(*hujson.Array).Elements) == 0
}

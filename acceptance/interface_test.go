package acceptance

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/reference"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/migrations"
)

const interfaceFile = "testdata/compat/interface.txt"

var update = flag.Bool("update", false, "add what is new to "+interfaceFile)

// surface is a set of promises, a line each.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

func TestTheInterfaceOnlyGrows(t *testing.T) {
	current := surface{}
	current.addCommands()
	current.addRoutes()
	current.addExportedAPI(t)
	current.addMigrations(t)
	current.addOutputs(t)

	file, err := os.ReadFile(interfaceFile)
	check(t, err)
	promised := strings.FieldsFunc(string(file), func(r rune) bool { return r == '\n' })
	for _, line := range promised {
		if !current[line] {
			t.Errorf("promised, and now gone or changed: %s", line)
		}
		delete(current, line)
	}
	for line := range current {
		if promised = append(promised, line); !*update {
			t.Errorf("new, so run make generate: %s", line)
		}
	}
	if slices.Sort(promised); *update {
		check(t, os.WriteFile(interfaceFile, []byte(strings.Join(promised, "\n")+"\n"), 0o644))
	}
}

func (s surface) addCommands() {
	for _, cmd := range reference.Commands() {
		for _, name := range append(cmd.Aliases, cmd.Name()) {
			s.add("command %s%s", strings.TrimSuffix(cmd.CommandPath(), cmd.Name()), name)
		}
		cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				s.add("%s", strings.TrimSuffix(fmt.Sprintf("flag %s --%s -%s", cmd.CommandPath(), f.Name, f.Shorthand),
					" -"))
			}
		})
	}
}

// addRoutes leaves the bodies to addExportedAPI, since they are that package's types.
func (s surface) addRoutes() {
	for path, item := range httpapi.New(httpapi.Options{}).OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			s.add("route %s %s gives %s", op.Method, path,
				filepath.Base(op.Responses["200"].Content["application/json"].Schema.Ref))
			for _, p := range op.Parameters {
				if p.In != "path" {
					s.add("route %s %s takes %s %s", op.Method, path, p.In, p.Name)
				}
			}
		}
	}
}

func (s surface) addExportedAPI(t *testing.T) {
	paths, err := filepath.Glob("../api/*.go")
	check(t, err)
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		check(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				receiver := ""
				if node.Recv != nil {
					receiver = types.ExprString(node.Recv.List[0].Type) + "."
				}
				s.add("api %s%s %s", receiver, node.Name, types.ExprString(node.Type))
				return false
			case *ast.ValueSpec:
				s.add("api %s = %s", node.Names[0], types.ExprString(node.Values[0]))
			case *ast.TypeSpec:
				s.addType(node)
			}
			return true
		})
	}
}

func (s surface) addType(spec *ast.TypeSpec) {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		s.add("api %s %s", spec.Name, types.ExprString(spec.Type))
		return
	}
	for _, field := range structure.Fields.List {
		key := ""
		if field.Tag != nil {
			key, _, _ = strings.Cut(strings.NewReplacer(",", " ", `"`, "", "`", "").Replace(field.Tag.Value), " ")
		}
		s.add(
			"%s",
			strings.TrimSpace(fmt.Sprintf("api %s%v %s %s", spec.Name, field.Names, types.ExprString(field.Type), key)),
		)
	}
}

func (s surface) addMigrations(t *testing.T) {
	names, err := fs.Glob(migrations.Files, "*.sql")
	check(t, err)
	for _, name := range names {
		content, err := migrations.Files.ReadFile(name)
		check(t, err)
		s.add("migration %s %x", name, sha256.Sum256(content))
	}
}

// addOutputs runs the commands and MCP tools, for the keys that they really give.
func (s surface) addOutputs(t *testing.T) {
	u, repo := newUser(t)
	u = u.onNewTeam()
	repo.Branch("feat", "main", gittest.Files{"a.go": "b\n"})
	for _, line := range []string{
		"claim acquire a.go --show-secret", "claim show", "claim wait", "claim renew", "claim list", "claim check a.go", "claim conflicts",
		"claim void --check 1", "claim readiness", "claim plan", "claim release --done", "claim close --branch feat", "claim run b.go -- true",
		"policy show", "policy set --overlap refuse", "rule set --lease 1h", "rule list", "rule remove", "module index", "module set m --paths a.go",
		"module list", "project export", "module remove m", "project list", "project create other", "project connect --provider github",
		"project erase --path a.go --yes", "project delete other --yes", "token create --for pat", "token list", "token revoke --for pat",
		"whoami", "logout", "doctor", "activity", "ui", "version", "server status", "server stop", "setup claude --dry-run", "claim show --claim clm_0",
	} {
		out := u.try(append([]string{"--json"}, strings.Fields(line)...)...)
		s.add("exit overlane %s: %d", line, out.code)
		s.addKeys("json overlane "+line+":", []byte(out.stdout))
	}

	session, err := mcp.NewClient(
		&mcp.Implementation{Name: "test"},
		nil,
	).Connect(
		t.Context(),
		&mcp.CommandTransport{Command: u.command("mcp")},
		nil,
	)
	check(t, err)
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		check(t, err)
		var schema struct{ Properties map[string]json.RawMessage }
		check(t, json.Unmarshal(encode(t, tool.InputSchema), &schema))
		for name := range schema.Properties {
			s.add("mcp %s takes %s", tool.Name, name)
		}
	}
	for _, name := range []string{"claim_path", "list_claims", "wait_claim", "renew_claim", "check_conflicts", "check_readiness", "release_claim"} {
		result, err := session.CallTool(
			t.Context(),
			&mcp.CallToolParams{
				Name:      name,
				Arguments: map[string]map[string]string{"claim_path": {"path": "c.go"}}[name],
			},
		)
		check(t, err)
		s.addKeys("mcp "+name+" gives", encode(t, result.StructuredContent))
	}
}

// addKeys goes two objects deep; what lies below is a type of the api package.
func (s surface) addKeys(prefix string, encoded []byte) {
	for key, value := range objectIn(encoded) {
		s.add("%s %s", prefix, key)
		for inner := range objectIn(value) {
			s.add("%s %s.%s", prefix, key, inner)
		}
	}
}

// objectIn returns a JSON object, or a list's first, or nothing.
func objectIn(encoded []byte) (object map[string]json.RawMessage) {
	var list []json.RawMessage
	if json.Unmarshal(encoded, &list) == nil && len(list) > 0 {
		encoded = list[0]
	}
	_ = json.Unmarshal(encoded, &object)
	return object
}

func encode[T any](t *testing.T, value T) []byte {
	encoded, err := json.Marshal(value)
	check(t, err)
	return encoded
}

// Package hosts lists the kinds of forge, and finds a checkout's forge and the token for it.
package hosts

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/gitea"
	"github.com/overlane/overlane/internal/local/forge/github"
	"github.com/overlane/overlane/internal/local/forge/rest"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

type kind struct {
	name api.Provider
	open func(rest.Site) forge.Host
	// variables may hold the token. tokenCommand prints it when it is given the forge's host.
	variables, tokenCommand []string
}

func kinds() []kind {
	return []kind{
		{
			api.ProviderGitHub,
			github.New,
			[]string{"GH_TOKEN", "GITHUB_TOKEN"},
			[]string{"gh", "auth", "token", "--hostname"},
		},
		{api.ProviderGitea, gitea.New, []string{"GITEA_TOKEN"}, nil},
	}
}

// Kinds names the forges.
func Kinds() (names []api.Provider) {
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}

// TokenVariables names every variable that may hold a forge's token, for keeping them from a command.
func TokenVariables() []string {
	names := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} // These reach Overlane through gh.
	for _, k := range kinds() {
		names = append(names, k.variables...)
	}
	return names
}

// Settings say which forge to use. Kind is "" for none.
type Settings struct {
	Kind api.Provider
	// Remote is the remote's URL. URL is the forge's, if the remote does not give it.
	Remote, URL string
	// These default to the real ones.
	Getenv    func(string) string
	Clock     forge.Clock
	Transport http.RoundTripper
}

// Configured reads git config overlane.forge and overlane.forgeUrl, and the URL of the remote that has the base.
func Configured(repo *git.Repo, base string) Settings {
	return Settings{
		Kind:   api.Provider(strings.ToLower(strings.TrimSpace(repo.Setting("overlane.forge")))),
		URL:    repo.Setting("overlane.forgeurl"),
		Remote: repo.ForgeURL(repo.BaseRemote(base)),
	}
}

// Open finds the forge and the token, and makes no request. It also returns the token, for masking.
func Open(ctx context.Context, s Settings) (f *forge.Forge, token string, err error) {
	if err := text.OneOf("overlane.forge", s.Kind, Kinds()...); err != nil {
		return nil, "", &forge.Refusal{Reason: err.Error()}
	}
	k := kinds()[slices.Index(Kinds(), s.Kind)]
	address, repository, err := locate(s.Remote, s.URL)
	if err != nil {
		return nil, "", err
	}
	site := rest.Site{URL: address.String(), Repository: repository, Clock: s.Clock, Transport: s.Transport}
	if site.Clock == nil {
		site.Clock = forge.WallClock{}
	}
	if s.Getenv == nil {
		s.Getenv = os.Getenv
	}
	if site.Token, site.TokenFrom, err = k.token(ctx, address.Host, s.Getenv); err != nil {
		return nil, "", err
	}
	return forge.New(k.open(site), site.URL+"/"+repository, site.Clock), site.Token, nil
}

// locate never repeats a URL in an error, since it may hold a password.
func locate(remote, configured string) (address *url.URL, repository string, err error) {
	const remedy = "set git config overlane.forgeUrl to the forge's address, such as https://git.example.com"
	configured = strings.TrimSpace(configured)
	// The project's name has no credentials or .git, and knows the hosts that forges keep for ssh.
	parts := strings.Split(git.ProjectName(remote), "/")
	endpoint, err := transport.NewEndpoint(strings.TrimSpace(remote))
	if err != nil || len(parts) < 3 || endpoint.Protocol == "file" && configured == "" {
		return nil, "", &forge.Refusal{
			Reason: "the base has no remote whose URL names a forge, an owner and a repository",
		}
	}
	repository = strings.Join(parts[len(parts)-2:], "/")
	switch {
	case configured == "":
		address = &url.URL{Scheme: "https", Host: parts[0]}
		if strings.HasPrefix(endpoint.Protocol, "http") && parts[0] != "github.com" {
			address, err = url.Parse(strings.TrimSpace(remote))
			if err == nil {
				address.Path = strings.Join(append([]string{""}, parts[1:len(parts)-2]...), "/")
			}
		}
	case strings.Contains(configured, "://"):
		address, err = url.Parse(configured)
	default:
		address, err = url.Parse("https://" + configured)
	}
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, "", &forge.Refusal{Reason: "the forge's address is not an http or https URL", Remedy: remedy}
	}
	// People also give the API's address, or the repository's page.
	path := strings.TrimSuffix(strings.TrimRight(address.Path, "/"), ".git")
	for _, end := range []string{"/api/v1", "/api/v3", "/" + repository} {
		if at := len(path) - len(end); at >= 0 && strings.EqualFold(path[at:], end) {
			path = path[:at]
		}
	}
	host := strings.ToLower(address.Host)
	if host == "api.github.com" {
		host = "github.com"
	}
	return &url.URL{Scheme: address.Scheme, Host: host, Path: path}, repository, nil
}

func (k kind) token(ctx context.Context, host string, getenv func(string) string) (token, from string, err error) {
	remedy := "set " + strings.Join(k.variables, " or ")
	for _, name := range k.variables {
		if token == "" {
			token, from = strings.TrimSpace(getenv(name)), name
		}
	}
	if token == "" && k.tokenCommand != nil {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		from, remedy = strings.Join(k.tokenCommand, " ")+" "+host, remedy+", or sign in with "+k.tokenCommand[0]
		if out, err := exec.CommandContext(
			ctx,
			k.tokenCommand[0],
			append(k.tokenCommand[1:], host)...).Output(); err == nil {
			token = strings.TrimSpace(string(out))
		}
	}
	if token == "" {
		return "", "", &forge.Refusal{Reason: "there is no token for " + host, Remedy: remedy}
	} else if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return "", "", &forge.Refusal{
			Reason: fmt.Sprintf("the token from %s has a space, a quote or another character that no token has", from),
			Remedy: "give the bare token",
		}
	}
	return token, from, nil
}

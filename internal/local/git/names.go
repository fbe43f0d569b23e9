package git

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// ProjectName gives all spellings of an origin URL one name, such as "github.com/acme/shop", with no
// credentials in it. A local path gives "local/<path>". What is no URL gives "".
func ProjectName(remoteURL string) string {
	remoteURL = strings.TrimSpace(remoteURL)
	endpoint, err := transport.NewEndpoint(remoteURL)
	hasScheme := strings.Contains(remoteURL, "://")
	// go-git takes a URL that it cannot parse, password and all, for a path.
	if err != nil || remoteURL == "" || hasScheme && !parsesAsURL(remoteURL) {
		return ""
	}
	host, repoPath := strings.ToLower(endpoint.Host), endpoint.Path
	if endpoint.Protocol == "file" {
		host, repoPath = "local", filepath.ToSlash(repoPath)
	} else if hasScheme {
		// A query may carry a token.
		repoPath, _, _ = strings.Cut(repoPath, "?")
		repoPath, _, _ = strings.Cut(repoPath, "#")
	}
	switch host {
	case "ssh.github.com", "altssh.gitlab.com", "altssh.bitbucket.org", "www.github.com":
		_, host, _ = strings.Cut(host, ".")
	}
	if isPublicForge(host) {
		repoPath = strings.ToLower(repoPath)
	}
	return path.Join(host, strings.TrimSuffix(path.Clean("/"+repoPath), ".git"))
}

func isPublicForge(host string) bool {
	return host == "github.com" || host == "gitlab.com" || host == "bitbucket.org"
}

func parsesAsURL(s string) bool {
	_, err := url.Parse(s)
	return err == nil
}

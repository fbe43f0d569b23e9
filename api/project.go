package api

import "time"

// Provider says who else tells a project about its branches.
type Provider string

// A project on a forge also accepts its webhooks.
const (
	ProviderOverlane Provider = "overlane"
	ProviderGitHub   Provider = "github"
	ProviderGitea    Provider = "gitea"
)

// Providers lists them.
func Providers() []Provider { return []Provider{ProviderOverlane, ProviderGitHub, ProviderGitea} }

// Project is one repository's claims, rules and evidence.
type Project struct {
	Name          string    `json:"name"`
	Provider      Provider  `json:"provider" enum:"overlane,github,gitea"`
	CreatedAt     time.Time `json:"created_at"`
	WebhookSecret string    `json:"webhook_secret,omitempty" doc:"Only when it is made."`
	WebhookPath   string    `json:"webhook_path,omitempty"`
}

// ProjectList is the projects that the caller can see.
type ProjectList struct {
	Projects []Project `json:"projects"`
}

// ProjectRequest creates a project.
type ProjectRequest struct {
	Name string `json:"name"`
	Connection
}

// Connection sets a project's provider.
type Connection struct {
	Provider      Provider `json:"provider,omitempty" enum:"overlane,github,gitea"`
	WebhookSecret string   `json:"webhook_secret,omitempty" doc:"Default for a forge: a new random one."`
}

// ExportFormat is the version of Export that this build writes.
const ExportFormat = 1

// Export is a project's configuration. It never holds claims or secrets.
type Export struct {
	Format  int      `json:"format"`
	Policy  Policy   `json:"policy"`
	Rules   []Rule   `json:"rules"`
	Modules []Module `json:"modules"`
}

// EraseRequest releases the claims on a file whose content was purged.
type EraseRequest struct {
	Path string `json:"path"`
}

// WebhookResult says what a delivery changed.
type WebhookResult struct {
	Outcome string `json:"outcome"`
}

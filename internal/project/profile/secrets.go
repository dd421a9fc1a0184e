package profile

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

const (
	mask = "*****"
	// Masking anything shorter would garble every message, and so give it away.
	shortestSecret = 4
)

// Redactor returns a function that masks, in any text, the target's secrets and
// those of the environment, also as SQL and JSON spell them. The target may be nil.
func Redactor(t *Target) func(string) string {
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, api.SecretPrefix) {
			secrets = append(secrets, value)
		}
	}
	if t != nil {
		// A password that is also the database's name cannot be kept out of SQL.
		names := []string{t.Type, t.Database, t.Schema, t.Name, t.Fields.Get("user").Text()}
		secrets = append(secrets, slices.DeleteFunc(secretsIn(t.Fields, false), func(s string) bool { return slices.Contains(names, s) })...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			inJSON, _ := jinja.JSON(jinja.FromGo(secret), false) // text always encodes
			pairs = append(pairs, secret, mask, strings.ReplaceAll(secret, "'", "''"), mask, inJSON[1:len(inJSON)-1], mask)
		}
	}
	if pairs == nil {
		return func(text string) string { return text }
	}
	return strings.NewReplacer(pairs...).Replace
}

func isSecretKey(key string) bool {
	key = strings.ToLower(key)
	holds := func(word string) bool { return strings.Contains(key, word) }
	return key == "pass" || key != "secrets" && slices.ContainsFunc([]string{
		"password", "passphrase", "secret", "token", "private_key", "access_key", "api_key", "account_key", "key_id",
		"connection_string", "encryption_key", "keyfile_json", "authorization", "http_headers",
	}, holds)
}

func secretsIn(value *document.Value, underSecretKey bool) []string {
	var secrets []string
	switch {
	case value.IsMapping():
		for _, field := range value.Fields() {
			secrets = append(secrets, secretsIn(field.Value, underSecretKey || isSecretKey(field.Key))...)
		}
	case value.IsList():
		for _, item := range value.Items() {
			secrets = append(secrets, secretsIn(item, underSecretKey)...)
		}
	case underSecretKey && !value.IsBool():
		secrets = append(secrets, value.Text())
	case strings.ContainsAny(value.Text(), "=@"): // perhaps an address with a password in it
		inAddress := regexp.MustCompile(`(?i)://[^/:@\s]*:([^@\s]+)@|(?:password|pwd|token)=(?:'([^']*)'|([^&;\s]+))`)
		for _, match := range inAddress.FindAllStringSubmatch(value.Text(), -1) {
			secrets = append(secrets, cmp.Or(match[1:]...))
		}
	}
	return secrets
}

// renderKeepingSecrets takes a secret that is not valid Jinja as it stands, since the error would quote it.
func renderKeepingSecrets(output *document.Value, ctx jinja.Context) (*document.Value, error) {
	secrets := secretsIn(output, false)
	return output.MapTexts(nil, func(text *document.Value) (*document.Value, error) {
		if slices.Contains(secrets, text.Text()) && !meansJinja(text) {
			return text, nil
		}
		return text.Render(ctx)
	})
}

func meansJinja(text *document.Value) bool {
	_, err := text.Template(new(jinja.Environment))
	return err == nil || strings.Contains(text.Text(), "env_var")
}

func withoutSecrets(fields *document.Value) *document.Value {
	return fields.Without(append(slices.DeleteFunc(fields.Keys(), func(key string) bool { return !isSecretKey(key) }), "secrets")...)
}

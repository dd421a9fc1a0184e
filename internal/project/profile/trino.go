package profile

import (
	"cmp"
	"context"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/trino"
)

func (t *Target) readTrinoFields() error {
	if t.Database == "" || t.Schema == "" {
		return t.Fields.Errorf("the target %s needs a database, which is a catalog, and a schema to build in", t.Name)
	}
	return nil
}

func (t *Target) connectTrino(ctx context.Context, access Access) (engine.Database, error) {
	options, err := t.trinoOptions()
	if err != nil {
		return nil, err
	}
	options.Waiting = access.WaitingFor
	return trino.Open(ctx, options)
}

// trinoOptions reads the fields of dbt-trino. Each method takes only its own secret, as there.
func (t *Target) trinoOptions() (trino.Options, error) {
	field := func(name string) string { return t.Fields.Get(name).Text() }
	mapping := func(name string) map[string]string {
		pairs := map[string]string{}
		for _, pair := range t.Fields.Get(name).Fields() {
			if pairs[pair.Key] = pair.Value.Text(); pair.Value.IsBool() {
				pairs[pair.Key] = strings.ToLower(pair.Value.Text())
			}
		}
		return pairs
	}
	o := trino.Options{
		Host: field("host"), Port: field("port"), Catalog: t.Database, Schema: t.Schema, User: field("user"), Zone: field("timezone"),
		Properties: mapping("session_properties"), Roles: mapping("roles"), Headers: mapping("http_headers"), Tags: t.Fields.Get("client_tags").Texts(),
	}
	needed := []string{"host"}
	switch method := cmp.Or(field("method"), "none"); method {
	case "none":
		o.TLS, needed = field("http_scheme") == "https", append(needed, "user")
	case "ldap":
		o.TLS, o.Password, needed = true, field("password"), append(needed, "user", "password")
		if other := field("impersonation_user"); other != "" {
			o.Headers["X-Trino-User"] = other
		}
	case "jwt":
		o.TLS, o.JWT, needed = true, field("jwt_token"), append(needed, "jwt_token")
	case "certificate":
		o.TLS, o.ClientCertificate, o.ClientKey = true, field("client_certificate"), field("client_private_key")
		needed = append(needed, "client_certificate", "client_private_key")
	default:
		return o, t.Fields.Get("method").Errorf("asof cannot log in to Trino by the method %s; it has none, ldap, jwt and certificate", method)
	}
	for _, name := range needed {
		if field(name) == "" {
			return o, t.Fields.Errorf("the target %s needs a %s", t.Name, name)
		}
	}
	if o.TLS {
		o.Trust(field("cert"))
	}
	return o, nil
}

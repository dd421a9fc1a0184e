package profile

import (
	"context"
	"os"
	"strconv"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/snowflake"
)

func (t *Target) readSnowflakeFields() error {
	if t.Fields.Get("account").Text() == "" || t.Database == "" || t.Schema == "" {
		return t.Fields.Errorf("the target %s needs an account, a database, and a schema to build in", t.Name)
	}
	return nil
}

func (t *Target) connectSnowflake(ctx context.Context, access Access) (engine.Database, error) {
	options, err := t.SnowflakeOptions()
	if err != nil {
		return nil, err
	}
	options.ReadOnly, options.Waiting = access.ReadOnly, access.WaitingFor
	return snowflake.Open(ctx, options)
}

// SnowflakeOptions reads the fields of dbt-snowflake.
func (t *Target) SnowflakeOptions() (o snowflake.Options, err error) {
	field := func(name string) string { return t.Fields.Get(name).Text() }
	number := func(name string) int {
		n, wrong := strconv.Atoi(field(name))
		if field(name) != "" && (wrong != nil || n < 0) {
			err = t.Fields.Get(name).Errorf("%s must be a whole number", name)
		}
		return n
	}
	o = snowflake.Options{
		Account: field("account"), User: field("user"), Role: field("role"), Warehouse: field("warehouse"),
		Database: t.Database, Schema: t.Schema, QueryTag: field("query_tag"),
		Authenticator: field("authenticator"), Password: field("password"), Token: field("token"),
		PrivateKey: field("private_key"), Passphrase: field("private_key_passphrase"),
		ClientID: field("oauth_client_id"), ClientSecret: field("oauth_client_secret"),
		Protocol: field("protocol"), Host: field("host"), Port: number("port"), ProxyHost: field("proxy_host"), ProxyPort: number("proxy_port"),
		LoginTimeout: time.Duration(number("connect_timeout")) * time.Second,
		KeepAlive:    t.Fields.Get("client_session_keep_alive").Bool(false), SkipOCSP: t.Fields.Get("insecure_mode").Bool(false),
	}
	if err != nil {
		return o, err
	}
	if path := t.Fields.Get("private_key_path"); path.Text() != "" {
		if o.PrivateKey != "" {
			return o, path.Errorf("set private_key or private_key_path, not both")
		}
		key, err := os.ReadFile(fromHome(path.Text()))
		if o.PrivateKey = string(key); err != nil {
			return o, path.Errorf("cannot read the private key: %w", err)
		}
	}
	if _, err := o.Config(); err != nil {
		return o, t.Fields.Errorf("the target %s: %w", t.Name, err)
	}
	return o, nil
}

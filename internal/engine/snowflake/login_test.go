package snowflake_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	driver "github.com/snowflakedb/gosnowflake"
	"github.com/youmark/pkcs8"

	"asof/internal/engine/snowflake"
	"asof/internal/jinja"
	"asof/internal/project/profile"
)

type fields = map[string]any

func optionsOf(t *testing.T, more fields) (snowflake.Options, error) {
	t.Helper()
	output := fields{"type": "snowflake", "account": "acme_main.eu-west-1", "user": "ann", "database": "analytics", "schema": "marts"}
	maps.Copy(output, more)
	path := filepath.Join(t.TempDir(), "profiles.yml")
	check(t, os.WriteFile(path, must(json.Marshal(fields{"p": fields{"outputs": fields{"default": output}}})), 0o600))
	target, err := profile.Load(path, "p", "", jinja.Context{})
	if err != nil {
		return snowflake.Options{}, err
	}
	return target.SnowflakeOptions()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// login is what the driver sends.
type login struct {
	query url.Values
	paths []string
	Data  struct {
		Account     string `json:"ACCOUNT_NAME"`
		User        string `json:"LOGIN_NAME"`
		Method      string `json:"AUTHENTICATOR"`
		Password    string `json:"PASSWORD"`
		Token       string `json:"TOKEN"`
		Parameters  fields `json:"SESSION_PARAMETERS"`
		Environment fields `json:"CLIENT_ENVIRONMENT"`
	}
}

// logIn lets the driver log in to a server on loopback.
func logIn(t *testing.T, more fields) (sent login) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch sent.paths = append(sent.paths, r.URL.Path); r.URL.Path {
		case "/oauth/token-request":
			id, secret, _ := r.BasicAuth()
			_, _ = fmt.Fprintf(w, `{"access_token": "%s %s %s %s"}`, id, secret, r.FormValue("grant_type"), r.FormValue("refresh_token"))
			return
		case "/session/v1/login-request":
			sent.query = r.URL.Query()
			if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
				t.Error(err)
			}
		}
		_, _ = fmt.Fprint(w, `{"success": true, "data": {"token": "session"}}`)
	}))
	defer server.Close()
	more = maps.Clone(more)
	more["protocol"], more["host"], more["port"] = "http", "127.0.0.1", must(url.Parse(server.URL)).Port()
	options, err := optionsOf(t, more)
	check(t, err)
	db, err := snowflake.Open(t.Context(), options)
	check(t, err)
	check(t, db.Close())
	return sent
}

func TestLogin(t *testing.T) {
	sent := logIn(t, fields{"password": "p&ss", "role": "loader", "warehouse": "small", "query_tag": "nightly"})
	q, d := sent.query, sent.Data
	got := fmt.Sprintln(d.Account, d.User, d.Password, q.Get("databaseName"), q.Get("schemaName"), q.Get("roleName"), q.Get("warehouse"), d.Parameters["QUERY_TAG"])
	if want := "acme-main ann p&ss analytics marts loader small nightly\n"; got != want {
		t.Errorf("sent %q, want %q", got, want)
	}
	if got := fmt.Sprint(sent.paths, d.Environment["PLATFORM"]); got != "[/session/v1/login-request /session] [disabled]" {
		t.Errorf("the driver made other calls, or looked for its platform: %s", got)
	}
	if loading := fmt.Sprint(d.Environment["CORE_VERSION"]); loading != "" && loading != "<nil>" {
		t.Errorf("the driver loaded its native library %s", loading)
	}
}

func TestTokens(t *testing.T) {
	for want, profile := range map[string]fields{
		"OAUTH abc":                      {"authenticator": "oauth", "token": "abc"},
		"OAUTH a.b.c":                    {"authenticator": "jwt", "token": "a.b.c"},
		"OAUTH i+d= s/t refresh_token r": {"authenticator": "oauth", "token": "r", "oauth_client_id": "i+d=", "oauth_client_secret": "s/t"},
		"PROGRAMMATIC_ACCESS_TOKEN pat":  {"authenticator": "programmatic_access_token", "token": "pat"},
	} {
		if d := logIn(t, profile).Data; d.Method+" "+d.Token != want {
			t.Errorf("sent %s %s, want %s", d.Method, d.Token, want)
		}
	}
}

func TestKeyPairs(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	plain, locked := must(x509.MarshalPKCS8PrivateKey(key)), must(pkcs8.MarshalPrivateKey(key, []byte("open"), nil))
	asPEM := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	path := filepath.Join(t.TempDir(), "key.p8")
	check(t, os.WriteFile(path, []byte(asPEM("ENCRYPTED PRIVATE KEY", locked)), 0o600))
	for name, profile := range map[string]fields{
		"PEM, and a password too": {"private_key": asPEM("PRIVATE KEY", plain), "password": "unused"},
		"PKCS 1":                  {"private_key": asPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))},
		"DER":                     {"private_key": base64.StdEncoding.EncodeToString(locked), "private_key_passphrase": "open"},
		"a file":                  {"private_key_path": path, "private_key_passphrase": "open"},
	} {
		d := logIn(t, profile).Data
		claims := must(base64.RawURLEncoding.DecodeString(strings.Split(d.Token+"..", ".")[1]))
		if d.Method != "SNOWFLAKE_JWT" || d.Password != "" || !strings.Contains(string(claims), `"sub":"ACME-MAIN.ANN"`) {
			t.Errorf("%s: sent %s and %s", name, d.Method, claims)
		}
	}
	if _, err := optionsOf(t, fields{"private_key_path": path, "private_key_passphrase": "shut"}); !strings.Contains(fmt.Sprint(err), "passphrase") {
		t.Errorf("a wrong passphrase gave %v", err)
	}
}

// These would open a browser, reach another host or keep a token, so only their configuration is looked at.
func TestLoginsThatAsk(t *testing.T) {
	for method, want := range map[string]driver.AuthType{
		"externalbrowser": driver.AuthTypeExternalBrowser, "username_password_mfa": driver.AuthTypeUsernamePasswordMFA, "https://acme.okta.example": driver.AuthTypeOkta,
	} {
		options, err := optionsOf(t, fields{"authenticator": method, "password": "secret"})
		check(t, err)
		c := must(options.Config())
		if c.Authenticator != want || c.Host != "acme-main.eu-west-1.snowflakecomputing.com" || c.Protocol != "https" || (c.OktaURL != nil) != (want == driver.AuthTypeOkta) {
			t.Errorf("%s gave %v at %s://%s", method, c.Authenticator, c.Protocol, c.Host)
		}
	}
}

func TestWrongProfiles(t *testing.T) {
	for want, profile := range map[string]fields{
		"needs an account":              {"account": ""},
		"not an address":                {"account": "acme.snowflakecomputing.com", "password": "secret"},
		"needs the password":            {},
		"needs the token":               {"authenticator": "oauth"},
		"needs the oauth_client_secret": {"authenticator": "oauth", "token": "secret", "oauth_client_id": "id"},
		"by workload_identity":          {"authenticator": "workload_identity"},
		"not both":                      {"private_key": "secret", "private_key_path": "key.p8"},
		"neither PEM nor DER":           {"private_key": "secret!"},
		"port must be":                  {"port": "high"},
	} {
		if _, err := optionsOf(t, profile); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret!") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

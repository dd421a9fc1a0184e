package snowflake

import (
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	driver "github.com/snowflakedb/gosnowflake"
	"github.com/youmark/pkcs8"

	"asof/internal/engine"
)

// Options have the meaning of the like fields in a dbt profile.
type Options struct {
	Account, User, Role, Warehouse, Database, Schema, QueryTag string

	Authenticator, Password, Token string
	// PrivateKey is PEM, or DER in base 64.
	PrivateKey, Passphrase string
	// With these, Token is a refresh token.
	ClientID, ClientSecret string

	Protocol, Host, ProxyHost string
	Port, ProxyPort           int
	LoginTimeout              time.Duration
	KeepAlive, SkipOCSP       bool

	// ReadOnly promises that no history is written, so that none is locked.
	ReadOnly bool
	// Waiting is called if another run holds a table for some seconds.
	Waiting func(engine.Relation)
}

// Config is what the driver is given. It makes no call.
func (o Options) Config() (*driver.Config, error) {
	address := strings.ReplaceAll(o.Account, "_", "-")
	account, region, _ := strings.Cut(address, ".")
	domain := ".snowflakecomputing.com"
	if strings.HasPrefix(strings.ToLower(region), "cn-") {
		domain = ".snowflakecomputing.cn"
	}
	if strings.Contains(strings.ToLower(address), "snowflakecomputing") || strings.ContainsAny(address, "/:@") {
		return nil, errors.New("account takes an identifier such as myorg-myaccount, not an address")
	}
	c := &driver.Config{
		Account: account, User: o.User, Role: o.Role, Warehouse: o.Warehouse, Database: o.Database, Schema: o.Schema,
		Protocol: cmp.Or(o.Protocol, "https"), Host: cmp.Or(o.Host, address+domain), Port: cmp.Or(o.Port, 443),
		ProxyHost: o.ProxyHost, ProxyPort: o.ProxyPort, DisableOCSPChecks: o.SkipOCSP,
		LoginTimeout:     o.LoginTimeout, //nolint:staticcheck // the driver has nothing in its place yet
		DisableTelemetry: true,           //nolint:staticcheck // likewise
		Application:      "asof",
		// The schema may be yet to come.
		ValidateDefaultParameters: driver.ConfigBoolFalse,
		Params:                    map[string]*string{"autocommit": new("true"), "client_telemetry_enabled": new("false")},
	}
	if o.QueryTag != "" {
		c.Params["query_tag"] = &o.QueryTag
	}
	if o.KeepAlive {
		c.Params["client_session_keep_alive"] = new("true")
	}
	return c, o.authenticate(c)
}

func (o Options) authenticate(c *driver.Config) (err error) {
	needed := [][2]string{{"user", o.User}, {"password or a private key", o.Password}}
	switch method := strings.ToLower(o.Authenticator); {
	case o.PrivateKey != "": // it wins under dbt too
		c.Authenticator, needed = driver.AuthTypeJwt, needed[:1]
		if c.PrivateKey, err = parseKey(o.PrivateKey, o.Passphrase); err != nil {
			return fmt.Errorf("cannot read the private key: %w", err)
		}
	case method == "" || method == "snowflake":
		c.Authenticator, c.Password = driver.AuthTypeSnowflake, o.Password
	case method == "username_password_mfa":
		c.Authenticator, c.Password = driver.AuthTypeUsernamePasswordMFA, o.Password
		c.ClientRequestMfaToken = driver.ConfigBoolTrue //nolint:staticcheck // or each connection would ask again
	case method == "externalbrowser":
		c.Authenticator, needed = driver.AuthTypeExternalBrowser, needed[:1]
		c.ClientStoreTemporaryCredential = driver.ConfigBoolTrue //nolint:staticcheck // likewise
	case method == "oauth" || method == "jwt": // dbt's jwt is not the driver's
		c.Authenticator, c.Token, needed = driver.AuthTypeOAuth, o.Token, [][2]string{{"token", o.Token}}
		if o.refreshes() {
			needed = append(needed, [2]string{"oauth_client_id", o.ClientID}, [2]string{"oauth_client_secret", o.ClientSecret})
		}
	case method == "programmatic_access_token":
		c.Authenticator, c.Token, needed = driver.AuthTypePat, o.Token, [][2]string{{"token", o.Token}}
	case method == "snowflake_jwt":
		needed = [][2]string{{"private_key or private_key_path", ""}}
	case strings.HasPrefix(method, "https://"):
		c.Authenticator, c.Password = driver.AuthTypeOkta, o.Password
		c.OktaURL, err = url.Parse(method)
	default:
		return fmt.Errorf("asof cannot log in to Snowflake by %s; it has key pairs, passwords, username_password_mfa, "+
			"externalbrowser, oauth, jwt, programmatic_access_token and Okta", o.Authenticator)
	}
	for _, field := range needed {
		if field[1] == "" {
			return fmt.Errorf("this way to log in needs the %s", field[0])
		}
	}
	return err
}

func parseKey(text, passphrase string) (*rsa.PrivateKey, error) {
	block, _ := pem.Decode([]byte(strings.TrimSpace(text)))
	if block == nil {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, errors.New("it is neither PEM nor DER in base 64")
		}
		block = &pem.Block{Bytes: der}
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	for _, password := range []string{"", passphrase} {
		if key, err := pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes, []byte(password)); err == nil {
			return key, nil
		}
	}
	return nil, errors.New("private_key_passphrase is missing or wrong, or it is not an RSA key as 'openssl pkcs8 -topk8 -v2 aes256' writes one")
}

func (o Options) refreshes() bool {
	return o.PrivateKey == "" && strings.EqualFold(o.Authenticator, "oauth") && o.ClientID+o.ClientSecret != ""
}

// accessToken trades the refresh token for one that lasts some minutes. The client's id goes
// unescaped, as dbt sends it, which the usual OAuth library would not do.
func (o Options) accessToken(ctx context.Context, c *driver.Config) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.LoginTimeout, time.Minute))
	defer cancel()
	address := url.URL{Scheme: c.Protocol, Host: net.JoinHostPort(c.Host, strconv.Itoa(c.Port)), Path: "/oauth/token-request"}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {o.Token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.SetBasicAuth(o.ClientID, o.ClientSecret)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Token string `json:"access_token"`
	}
	if json.NewDecoder(response.Body).Decode(&answer) != nil || answer.Token == "" {
		return "", fmt.Errorf("the refresh token gave no access token (%s); it may have expired", response.Status)
	}
	return answer.Token, nil
}

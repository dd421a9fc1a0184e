package trino_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/trino"
	"asof/internal/engine/trino/trinotest"
)

func TestParseURL(t *testing.T) {
	t.Setenv("TRINO_PASSWORD", "")
	t.Setenv("TRINO_JWT_TOKEN", "")
	got, err := trino.ParseURL("trino://me:p%40ss@example.com:8443/lake/history?cert=ca.pem&timezone=Asia/Tokyo")
	want := trino.Options{Host: "example.com", Port: "8443", Catalog: "lake", Schema: "history", User: "me", Password: "p@ss", Authority: "ca.pem", Zone: "Asia/Tokyo"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, address := range []string{"trino://me:sec/ret@host/lake", "trino://me:12?ret@host/lake", "trino://me:secret@host", "trino://host/lake?password=secret"} {
		if _, err := trino.ParseURL(address); err == nil || strings.Contains(err.Error(), "ret") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func signed(key []byte, user string) string {
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"sub":"`+user+`"}`))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}

func TestLogin(t *testing.T) {
	server, dir := trinotest.Options(t), os.Getenv("ASOF_TEST_TRINO_DIR")
	server.Port, server.Authority = os.Getenv("ASOF_TEST_TRINO_TLS_PORT"), filepath.Join(dir, "cert.pem")
	encoded, _ := os.ReadFile(filepath.Join(dir, "jwt.key"))
	key, err := base64.StdEncoding.DecodeString(string(encoded))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		change func(*trino.Options)
		want   string
	}{
		"password":            {func(o *trino.Options) { o.Password = "open sesame" }, "tester"},
		"JWT":                 {func(o *trino.Options) { o.User, o.JWT = "", signed(key, "robot") }, "robot"},
		"unverified":          {func(o *trino.Options) { o.Password, o.Authority, o.Unverified = "open sesame", "", true }, "tester"},
		"no login":            {func(*trino.Options) {}, "the login was refused"},
		"wrong password":      {func(o *trino.Options) { o.Password = "open barley" }, "the login was refused"},
		"wrong JWT":           {func(o *trino.Options) { o.JWT = signed([]byte("barley"), "tester") }, "the login was refused"},
		"unknown certificate": {func(o *trino.Options) { o.Password, o.Authority = "open sesame", "" }, "unknown authority"},
	} {
		t.Run(name, func(t *testing.T) {
			options := server
			c.change(&options)
			if got := whoAmI(t, options); !strings.Contains(got, c.want) || strings.Contains(got, "open ") {
				t.Errorf("got %q", got)
			}
		})
	}
}

// whoAmI gives the user, or why there is none.
func whoAmI(t *testing.T, options trino.Options) (user string) {
	db, err := trino.Open(t.Context(), options)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = db.Close() }()
	session, err := db.Session(t.Context())
	if err == nil {
		defer func() { _ = session.Close() }()
		err = engine.Scan(t.Context(), session, "select current_user", &user)
	}
	if err != nil {
		t.Fatal(err)
	}
	return user
}

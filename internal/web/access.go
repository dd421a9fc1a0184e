package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Access says who may see a site.
type Access struct {
	// Token is what a visitor must know. Without one, only loopback is served.
	Token string
	// Hosts are the names by which the site may be reached, besides localhost and plain addresses.
	Hosts []string
}

const (
	tokenCookie = "asof_token"
	// Styles are inline because bars are placed by them. No script is.
	contentPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
	servedPolicy  = contentPolicy + "; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
)

// Guard stands before a site.
func (a Access) Guard(site http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": servedPolicy, "Cross-Origin-Resource-Policy": "same-origin",
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		switch host := hostOf(r); {
		case !a.answersTo(host):
			problem := fmt.Sprintf("this page does not answer to the name %q; whoever started it can add that with --allow-host", host)
			frame{View: "refusal", Problem: problem}.send(w, http.StatusForbidden)
		case a.Token == "":
			site.ServeHTTP(w, r)
		case r.Method == http.MethodPost:
			a.signIn(w, r)
		case a.isSignedIn(r):
			site.ServeHTTP(w, r)
		default:
			askForToken(w, "")
		}
	})
}

func hostOf(r *http.Request) string {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// answersTo keeps out a foreign page whose own name was pointed at this machine. An address cannot be pointed elsewhere.
func (a Access) answersTo(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || a.Token != "") {
		return true
	}
	return host == "localhost" || slices.ContainsFunc(a.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

func (a Access) isSignedIn(r *http.Request) bool {
	if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return a.admits(digest(token))
	}
	cookie, err := r.Cookie(a.cookieName(r))
	return err == nil && a.admits(cookie.Value)
}

// signIn answers the form, which posts to the address that was asked for.
func (a Access) signIn(w http.ResponseWriter, r *http.Request) {
	given := digest(strings.TrimSpace(r.PostFormValue("token")))
	if !a.admits(given) {
		askForToken(w, "that is not the token")
		return
	}
	http.SetCookie(w, &http.Cookie{Name: a.cookieName(r), Value: given, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.Header().Set("Location", "?"+r.URL.RawQuery)
	w.WriteHeader(http.StatusSeeOther)
}

// cookieName keeps apart two sites on one machine, since a browser sends its cookies to every port.
func (Access) cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return tokenCookie + port
}

func (a Access) admits(digested string) bool {
	return subtle.ConstantTimeCompare([]byte(digested), []byte(digest(a.Token))) == 1
}

// digest has one length, and fits in a cookie whatever the token holds.
func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

func askForToken(w http.ResponseWriter, problem string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	frame{View: "sign in", Problem: problem}.send(w, http.StatusUnauthorized)
}

// Package quiet keeps Snowflake's driver from doing anything unasked. It works by being imported.
//
// Go initializes packages in the order of their paths, each once its own imports are done. This
// one needs only os, so it comes before the driver, and must import nothing else.
package quiet

import "os"

func init() {
	// The driver would probe the clouds' metadata addresses with its first connection.
	_ = os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
	// It would write a native library to a temporary folder, and load it, whenever asof starts.
	_ = os.Setenv("SF_DISABLE_MINICORE", "true")
}

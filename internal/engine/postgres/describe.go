package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"asof/internal/engine"
)

// typeID is how the protocol names a column's type. For a domain it names the type beneath.
type typeID struct {
	OID      uint32
	Modifier int32
}

// isBuiltIn reports that every server has the type.
func (id typeID) isBuiltIn() bool { return id.OID < 16384 }

func (s *session) Describe(ctx context.Context, query string) ([]engine.Column, error) {
	columns, _, err := s.describe(ctx, query)
	return columns, err
}

func (s *session) describe(ctx context.Context, query string) ([]engine.Column, []typeID, error) {
	var fields []pgconn.FieldDescription
	err := s.wire(func(conn *pgconn.PgConn) error {
		return withoutHarm(ctx, conn, func() error {
			described, err := conn.Prepare(ctx, "", "select * from (\n"+query+"\n) as described", nil)
			if err == nil {
				fields = described.Fields
			}
			return err
		})
	})
	if err != nil {
		return nil, nil, orCancelled(ctx, err)
	}
	ids := make([]typeID, len(fields))
	for i, field := range fields {
		ids[i] = typeID{field.DataTypeOID, field.TypeModifier}
	}
	if err := s.learnTypes(ctx, ids); err != nil {
		return nil, nil, err
	}
	columns := make([]engine.Column, len(fields))
	for i, field := range fields {
		columns[i] = engine.Column{Name: field.Name, Type: s.types[ids[i]]}
	}
	return columns, ids, nil
}

// withoutHarm keeps a failure from ending the transaction.
func withoutHarm(ctx context.Context, conn *pgconn.PgConn, try func() error) error {
	if conn.TxStatus() != 'T' {
		return try()
	}
	if err := conn.Exec(ctx, "savepoint asof_try").Close(); err != nil {
		return err
	}
	err, end := try(), "release asof_try"
	if err != nil {
		end = "rollback to asof_try; " + end
	}
	return errors.Join(err, conn.Exec(ctx, end).Close())
}

func (s *session) learnTypes(ctx context.Context, ids []typeID) error {
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id typeID) bool { return s.types[id].Name != "" })
	if len(unknown) == 0 {
		return nil
	}
	return engine.Each(ctx, s, render("name types", unknown), func(row *sql.Rows) error {
		var id typeID
		var name string
		var isEnum bool
		if err := row.Scan(&id.OID, &id.Modifier, &name, &isEnum); err != nil {
			return fmt.Errorf("cannot read a type's name: %w", err)
		}
		t := s.ParseType(name)
		if isEnum {
			t = engine.Type{Name: name, Kind: engine.Text, Size: -1}
		}
		s.types[id] = t
		return nil
	})
}

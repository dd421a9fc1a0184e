package web

func overview(v *visit) (any, error) {
	names, err := v.catalog.Histories(v.ctx, v.session)
	return names, err
}

"""Who a person is, and the keyed draws that follow them."""

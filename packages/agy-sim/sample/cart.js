/** What the items in a cart cost, in cents. */
export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { total } from './cart.js';

test('the total counts every unit', async () => {
  // Slow, as real tests are.
  await sleep(2000);
  const items = [
    { name: 'tea', price: 350, quantity: 2 },
    { name: 'cake', price: 400, quantity: 1 },
  ];
  assert.equal(total(items), 1100);
});

import { testWithoutHook } from './without-hook-checks.ts';

testWithoutHook('unrunnable');

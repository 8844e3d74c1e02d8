import { testChats } from './chat-checks.ts';

testChats('headless');

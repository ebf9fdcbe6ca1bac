// The modules that only hand out globals.

import { process } from './natives.ts';

export const processModule = process;
export const consoleModule = console;

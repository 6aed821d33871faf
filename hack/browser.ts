import { execFileSync } from 'node:child_process';
import { chromium, type Browser } from 'playwright-core';
import { pathWith } from './tool.ts';

/** Headless Chromium, installed if it is missing. */
export function launchBrowser(): Promise<Browser> {
  const env = { PATH: pathWith('chromium') };
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { env, encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

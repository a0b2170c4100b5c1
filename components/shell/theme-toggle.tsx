'use client';

import { Moon, Sun } from 'lucide-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { THEME_COOKIE } from './theme';

type Theme = 'light' | 'dark';

const SYSTEM_IS_DARK = '(prefers-color-scheme: dark)';
const YEAR_SECONDS = 365 * 24 * 3600;

function systemTheme(): Theme {
  return matchMedia(SYSTEM_IS_DARK).matches ? 'dark' : 'light';
}

function currentTheme(): Theme {
  return (document.documentElement.dataset.theme as Theme | undefined) ?? systemTheme();
}

function watchTheme(onChange: () => void): () => void {
  const system = matchMedia(SYSTEM_IS_DARK);
  const override = new MutationObserver(onChange);
  system.addEventListener('change', onChange);
  override.observe(document.documentElement, { attributeFilter: ['data-theme'] });
  return () => {
    system.removeEventListener('change', onChange);
    override.disconnect();
  };
}

/** The theme on screen, for what is painted on a canvas. */
export function useTheme(): Theme {
  return useSyncExternalStore(watchTheme, currentTheme, () => 'light');
}

/** Choosing the system's own theme drops the override, so the page follows the system again. */
function chooseTheme(theme: Theme): void {
  const overrides = theme !== systemTheme();
  if (overrides) document.documentElement.dataset.theme = theme;
  else delete document.documentElement.dataset.theme;
  document.cookie = `${THEME_COOKIE}=${theme}; path=/; samesite=lax; max-age=${overrides ? YEAR_SECONDS : 0}`;
}

export function ThemeToggle(): ReactNode {
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <Button
      variant="ghost"
      icon={other === 'dark' ? <Moon /> : <Sun />}
      label={`Use the ${other} theme`}
      onClick={() => chooseTheme(other)}
    />
  );
}

/** Holds `light` or `dark` once the user has overridden the system's setting. The server reads it, so nothing flashes. */
export const THEME_COOKIE = 'tickscope-theme';

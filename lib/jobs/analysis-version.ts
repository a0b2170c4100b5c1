/** Raise it when a release reads uploads or names frames better. Older reports are then analysed again. */
export const ANALYSIS_VERSION = 2;

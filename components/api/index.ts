export * from './client';
export * from './source';
export * from './url-state';
export * from './use-view';

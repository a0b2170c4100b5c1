// What the rest of the server tells the team's tables. None of it loads better-auth, so a worker process can use it.
export { recordActivity } from './activity';
export { indexReport } from './report-index';
export { releaseUpload, reserveUpload } from './upload-links';

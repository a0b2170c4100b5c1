import type { UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { useView, type QueryValues } from '@/components/api';
import type { ViewName, ViewResult } from '@/lib/views/views';

/**
 * For values that change with every frame of a gesture. One request is out at a time, and the next is for the values of
 * that moment: if each change cut the last request off, no answer would arrive until the gesture ended.
 */
export function useLatestView<Name extends ViewName>(
  name: Name,
  values: QueryValues | null,
): UseQueryResult<ViewResult<Name>> {
  const [asked, setAsked] = useState(values);
  const query = useView(name, asked ?? {}, { enabled: asked !== null });
  if (!query.isFetching && JSON.stringify(asked) !== JSON.stringify(values)) setAsked(values);
  return query;
}

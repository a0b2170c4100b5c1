import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { SignIn } from '@/components/team/account/sign-in';

export const metadata: Metadata = { title: 'Sign in' };

export default function Page(): ReactNode {
  return <SignIn />;
}
